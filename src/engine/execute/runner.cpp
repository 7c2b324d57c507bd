#include "execute/runner.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "base/error.hpp"
#include "execute/host_link.hpp"
#include "execute/probe.hpp"

namespace sconce {
namespace {

enum Mark : std::size_t { started, uploaded, preprocessed, inferred, downloaded };

template <class Work>
void stage(Stream& stream, const char* name, Mark end, const Work& work) {
    const TraceRange range(name);
    work();
    stream.mark(end);
}

Tensors entry_of(const Tensors& batch, std::size_t index, std::size_t count) {
    Tensors entry;
    for (const Tensor& tensor : batch)
        entry.push_back(count == 1 ? tensor : tensor.slice(static_cast<std::int64_t>(index)));
    return entry;
}

}  // namespace

Runner::Runner(const LoadedModel& model, Stream& stream) : model_(model), stream_(stream) { reset_buffers(); }

void Runner::reset_buffers() {
    buffers_.uploads.clear();
    if (model_.recipe.input) {
        buffers_.uploader.emplace(*model_.recipe.input, stream_);
        buffers_.preprocessor.emplace(*model_.recipe.input, stream_);
    }
    buffers_.task = make_task(model_.recipe.task, model_.recipe, stream_);
    buffers_.raw_task = make_task(task_info(SCONCE_TASK_RAW), model_.recipe, stream_);
}

void Runner::forget_frames() {
    if (buffers_.preprocessor) buffers_.preprocessor->forget_frames();
}

const Runner::Captured* Runner::find_graph(const Shape& shape) const {
    const auto found = std::find_if(graphs_.begin(), graphs_.end(),
                                    [&](const Captured& entry) { return entry.inputs[0].shape == shape; });
    return found == graphs_.end() ? nullptr : &*found;
}

const Runner::Captured* Runner::find_graph(const Tensors& inputs) const {
    const auto alike = [](const Tensor& a, const Tensor& b) {
        return a.type == b.type && a.shape == b.shape && a.strides == b.strides;
    };
    const Captured* found = inputs.empty() ? nullptr : find_graph(inputs[0].shape);
    return found != nullptr &&
                   std::equal(inputs.begin(), inputs.end(), found->inputs.begin(), found->inputs.end(), alike)
               ? found
               : nullptr;
}

/// Only the sizes that were checked and warmed up at open are used.
std::size_t Runner::batch_of(std::span<const InputView> views) const {
    const Placement& first = views[0].placement;
    std::size_t alike = 1;
    while (alike < std::min<std::size_t>(views.size(), model_.settings.batch) &&
           views[alike].placement.x.input == first.x.input && views[alike].placement.y.input == first.y.input) {
        ++alike;
    }
    const std::vector<std::uint32_t> sizes = model_.batch_sizes();
    return *std::find_if(sizes.rbegin(), sizes.rend(), [alike](std::uint32_t size) { return size <= alike; });
}

std::vector<Outcome> Runner::run_some(std::span<const InputView> views, const RunOptions& run_options) {
    views = views.first(batch_of(views));
    const std::size_t count = views.size();
    const auto batch = static_cast<int>(count);
    const std::int64_t width = views[0].placement.x.input;
    const std::int64_t height = views[0].placement.y.input;
    const Captured* captured =
        run_options.profile ? nullptr : find_graph(Shape{batch, model_.recipe.input->tensor_channels(), height, width});
    const Tensors inputs =
        captured != nullptr ? captured->inputs : Tensors{model_.allocate_images(stream_, batch, width, height)};

    std::vector<Outcome> outcomes(count);
    prepare(views, inputs, outcomes);
    if (model_.facts.has_memory()) buffers_.preprocessor->check_depth();  // a refused frame must not reach it
    const Tensors reduced = infer(inputs, captured, run_options, outcomes);
    std::vector<Task::Finish> steps;
    stage(stream_, "sconce postprocess", downloaded, [&] {
        for (std::size_t i = 0; i < count; ++i)
            steps.push_back(buffers_.task->fetch(entry_of(reduced, i, count), views[i].placement, *views[i].memory));
    });
    buffers_.preprocessor->check_depth();
    finish(steps, outcomes, !views[0].is_tile);
    front::note_progress();
    return outcomes;
}

void Runner::prepare(std::span<const InputView> views, const Tensors& inputs, std::span<Outcome> outcomes) {
    const std::size_t count = views.size();
    if (buffers_.uploads.size() < 2 * count) buffers_.uploads.resize(2 * count);
    std::vector<Frame> frames;
    stream_.mark(started);
    stage(stream_, "sconce upload", uploaded, [&] {
        for (std::size_t i = 0; i < count; ++i) {
            const InputView& view = views[i];
            Frame& frame =
                frames.emplace_back(view.on_device ? view.frame
                                                   : buffers_.uploader->run(view.frame, view.placement, view.staging,
                                                                            buffers_.uploads[2 * i]));
            if (!model_.takes_reference() || frame.reference) continue;
            const Frame fixed = model_.reference.part_for(frame);
            frame.reference = std::make_shared<Frame>(
                model_.reference.on_device ? fixed : upload(stream_, fixed, buffers_.uploads[2 * i + 1]));
        }
    });
    stage(stream_, "sconce preprocess", preprocessed, [&] {
        for (std::size_t i = 0; i < count; ++i)
            buffers_.preprocessor->run(frames[i], views[i].placement, entry_of(inputs, i, count)[0]);
    });
    // Reading waits for the stream, which is why it is for looking into a frame and not for every one.
    for (std::size_t i = 0; i < count; ++i) {
        if (views[i].input_memory == nullptr) continue;
        const Tensor image = entry_of(inputs, i, count)[0];
        const std::vector<float> values = read_values({image}).at(0);
        const HostBuffer host = (*views[i].input_memory)(values.size() * sizeof(float), Purpose::output);
        std::memcpy(host.bytes.data(), values.data(), host.bytes.size());
        outcomes[i].input = {"input", Type::float32, image.shape, host.span};
    }
}

Tensors Runner::infer(const Tensors& inputs, const Captured* captured, const RunOptions& run_options,
                      std::span<Outcome> outcomes) {
    Tensors outputs;
    Tensors reduced;
    stage(stream_, "sconce network", inferred, [&] {
        const auto run_plainly = [&] {
            outputs = model_.network->run(inputs, model_.form());
            reduced = buffers_.task->reduce(outputs, static_cast<int>(outcomes.size()));
        };
        if (captured != nullptr) {
            captured->graph->replay();
            reduced = captured->reduced;
        } else if (run_options.profile) {
            outcomes[0].operators = model_.network->profile(stream_, run_plainly);
        } else {
            run_plainly();
        }
    });
    for (const std::size_t index : run_options.outputs) {
        const Tensors wanted{(captured != nullptr ? captured->outputs : outputs).at(index)};
        if (outcomes.size() > 1 && (wanted[0].shape.empty() || wanted[0].shape[0] != std::ssize(outcomes))) {
            fail(SCONCE_ERROR_INFERENCE, "the output \"", wanted[0].name, "\" has the shape ",
                 shape_text(wanted[0].shape), " for ", outcomes.size(), " images");
        }
        for (std::size_t i = 0; i < outcomes.size(); ++i) {
            const Tensors own = entry_of(wanted, i, outcomes.size());
            // A copy, since the next run overwrites a graph's outputs.
            copy_tensor(outcomes[i].outputs.emplace_back(allocate_tensor(Type::float32, own[0].shape)), own[0]);
        }
    }
    return reduced;
}

/// Those on the device are copied too, since a network may overwrite its inputs.
Tensors Runner::upload_tensors(const Tensors& inputs, bool on_device, const Captured* captured) {
    Tensors copies = inputs;
    stream_.mark(started);
    stage(stream_, "sconce upload", uploaded, [&] {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const std::uint64_t bytes = dense_bytes(inputs[i].type, inputs[i].shape);
            copies[i].data =
                captured != nullptr ? captured->inputs[i].data : stream_.allocate(std::max<std::uint64_t>(bytes, 1));
            if (on_device) {
                copy_tensor(copies[i], inputs[i]);
            } else if (bytes > 0) {
                stream_.upload(copies[i].data.get(), std::span(inputs[i].as<const std::byte>(), bytes));
            }
        }
    });
    stream_.mark(preprocessed);
    return copies;
}

Outcome Runner::run(const Tensors& inputs, const HostMemory& memory) {
    // A graph serves only if it takes the inputs, and gives the outputs, as they are.
    const bool is_bare = model_.recipe.task.has(gives::tensors) && model_.image_form.is_plain();
    const Captured* captured = is_bare ? find_graph(inputs) : nullptr;
    const Tensors on_device = upload_tensors(inputs, false, captured);
    Tensors outputs;
    stage(stream_, "sconce network", inferred, [&] {
        if (captured != nullptr) captured->graph->replay();
        outputs = captured != nullptr
                      ? captured->reduced
                      : buffers_.raw_task->reduce(model_.network->unadapted().run(on_device, OutputForm::dense), 1);
    });
    Task::Finish step;
    stage(stream_, "sconce postprocess", downloaded, [&] { step = buffers_.raw_task->fetch(outputs, {}, memory); });
    Outcome outcome;
    finish({&step, 1}, {&outcome, 1}, false);
    return outcome;
}

Outcome Runner::run(const Tensors& inputs, bool on_device, const Placement& placement, const HostMemory& memory,
                    const RunOptions& run_options) {
    const Captured* captured = run_options.profile ? nullptr : find_graph(inputs);
    Outcome outcome;
    const Tensors reduced = infer(upload_tensors(inputs, on_device, captured), captured, run_options, {&outcome, 1});
    Task::Finish step;
    stage(stream_, "sconce postprocess", downloaded, [&] { step = buffers_.task->fetch(reduced, placement, memory); });
    finish({&step, 1}, {&outcome, 1}, true);
    return outcome;
}

void Runner::finish(std::span<const Task::Finish> steps, std::span<Outcome> outcomes, bool trace) {
    const TraceRange range("sconce finish");
    stream_.wait();
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < steps.size(); ++i) {
        steps[i](outcomes[i]);
        if (trace) trace_regions(outcomes[i], model_.recipe.output);
    }
    const std::chrono::duration<double, std::milli> on_host = std::chrono::steady_clock::now() - start;
    const Timings timings{0, stream_.milliseconds(started, uploaded), stream_.milliseconds(uploaded, preprocessed),
                          stream_.milliseconds(preprocessed, inferred),
                          stream_.milliseconds(inferred, downloaded) + on_host.count()};
    for (Outcome& outcome : outcomes) outcome.timings = timings;
}

void Runner::capture(int batch) {
    constexpr int captured_seed = 1;
    constexpr int fresh_seed = 2;
    // The plain run also makes this thread's cuDNN plans and cuBLAS workspace, which a capture must not.
    const Values expected = run_probe(model_, stream_, batch, fresh_seed);
    stream_.device().trim();  // the graph has a pool of its own

    Captured entry;
    entry.inputs = allocate_probe(model_, stream_, batch);
    fill_probe(model_, stream_, entry.inputs, captured_seed);
    entry.graph = stream_.capture([&] {
        entry.outputs = model_.network->run(entry.inputs, model_.form());
        entry.reduced = buffers_.task->reduce(entry.outputs, batch);
    });
    entry.graph->replay();
    const std::string doubt = why_unproven(model_, read_values(entry.outputs), expected);
    fill_probe(model_, stream_, entry.inputs, fresh_seed);
    entry.graph->replay();
    const std::string difference = disagreement(model_, expected, read_values(entry.outputs));
    if (!difference.empty()) fail(SCONCE_ERROR_INFERENCE, "a replay does not match a plain run: ", difference);
    if (!doubt.empty()) fail(SCONCE_ERROR_INFERENCE, "a replay cannot be checked: ", doubt);
    graphs_.push_back(std::move(entry));
}

void add_costs(ResultBlock& whole, const ResultBlock& run) {
    whole.timings.upload += run.timings.upload;
    whole.timings.preprocess += run.timings.preprocess;
    whole.timings.network += run.timings.network;
    whole.timings.postprocess += run.timings.postprocess;
    if (!whole.input) whole.input = run.input;
    if (!run.operators) return;
    std::vector<OperatorTime>& all = whole.operators ? *whole.operators : whole.operators.emplace();
    for (const OperatorTime& time : *run.operators) {
        auto same =
            std::find_if(all.begin(), all.end(), [&](const OperatorTime& other) { return other.name == time.name; });
        if (same == all.end()) same = all.insert(same, {time.name});
        same->calls += time.calls;
        same->total_ms += time.total_ms;
    }
    std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.total_ms > b.total_ms; });
}

}  // namespace sconce
