#include "load/self_check.hpp"

#include <algorithm>
#include <cmath>

#include "image/image.hpp"
#include "load/engine_choice.hpp"
#include "load/golden_answer.hpp"
#include "preprocess/fit.hpp"
#include "preprocess/preprocessor.hpp"

namespace sconce {
namespace {

class GoldenCheck {
public:
    GoldenCheck(const LoadedModel& model, Stream& stream, SelfCheck& outcome)
        : model_(model), stream_(stream), outcome_(outcome) {
        try {
            golden_ = parse_golden(model.golden.value());
            const std::string png = model.golden_image.value_or("");
            image_ = decode_image(std::as_bytes(std::span(png)), SCONCE_DECODE_IGNORE_ORIENTATION, image_owner_);
            if (model.takes_reference()) {
                const std::string other = model.golden_reference.value_or("");
                Frame reference =
                    decode_image(std::as_bytes(std::span(other)), SCONCE_DECODE_IGNORE_ORIENTATION, reference_owner_);
                if (reference.width != image_.width || reference.height != image_.height)
                    fail(SCONCE_ERROR_MODEL, "its two images differ in size");
                reference.significant_bits = 0;
                image_.reference = std::make_shared<Frame>(reference);
            }
        } catch (const Error& error) {
            refuse(cat("its golden sample cannot be read: ", error.what()));
        }
        image_.significant_bits = 0;  // Python, too, had only the recipe to go by
    }

    void run() {
        InputRecipe input = model_.recipe.input.value();
        // Python saw the image in one piece: as it is, or resized as the model was exported.
        if (input.fit == Fit::tile) {
            const bool as_it_is =
                golden_.input.shape ==
                Shape{1, input.reference == Reference::input ? input.channels() : input.tensor_channels(),
                      image_.height, image_.width};
            input.fit = as_it_is || !input.resize ? Fit::none : Fit::stretch;
        }
        const Placement placement = place(image_, input);
        const Tensor tensor = model_.allocate_images(stream_, 1, placement.x.input, placement.y.input);
        Scratch pixels;
        Preprocessor preprocessor(input, stream_);
        during("the input tensor diverged: ", [&] {
            preprocessor.run(upload(stream_, image_, pixels), placement, tensor);
            preprocessor.check_depth();
        });
        const int channels = input.channels();
        const bool is_pair = input.reference == Reference::input;
        compare_input(is_pair ? tensor.narrow(1, 0, channels) : tensor, golden_.input, input);
        if (is_pair && golden_.reference)
            compare_input(tensor.narrow(1, channels, channels), *golden_.reference, input);
        outcome_.preprocessing_verified = golden_.from_transform;

        Tensors outputs;
        during(network_diverged, [&] { outputs = model_.network->run({tensor}, model_.form()); });
        compare_outputs(outputs);
        // Other integer kernels move scores by more than any answer's tolerance. The outputs had their own limit.
        const bool is_requantised = is_int8() && outcome_.network_difference > 1e-3;
        if (golden_.has_answer && golden_.task == model_.recipe.task.name && !is_requantised)
            compare_answer(outputs, placement);
    }

private:
    static constexpr const char* network_diverged = "the input tensor matches Python's, but the network diverged: ";

    [[noreturn]] void refuse(const std::string& reason) const {
        fail(SCONCE_ERROR_SELF_CHECK, model_.name, " fails its self-check on ", model_.device().name(), " in ",
             precision_name(model_), ": ", reason, ". The option self_check=off opens it all the same");
    }

    template <class Work>
    void during(const char* stage, const Work& work) const {
        try {
            work();
        } catch (const Error& error) {
            stream_.wait();
            if (error.status() != SCONCE_ERROR_FRAME && error.status() != SCONCE_ERROR_INFERENCE) throw;
            refuse(cat(stage, error.what()));
        }
    }

    /// Rounding in FP16 or TF32, or an input that is a level off, moves every later value a little.
    bool is_rough() const { return model_.settings.is_coarse() || outcome_.input_difference > 0.05; }

    /// A user who gave no option gets TF32, so it is held closer than FP16.
    double output_limit() const {
        if (model_.settings.half || outcome_.input_difference > 0.05) return 5e-2;
        return model_.settings.precision == Precision::tf32 ? 1e-2 : 1e-3;
    }

    bool is_int8() const { return model_.settings.precision == Precision::int8; }

    const char* network_advice() const {
        if (model_.facts.precision.value_or(Precision::fp32) != Precision::fp32) return ". Use the model's FP32 file";
        return model_.settings.is_coarse() ? ". Use precision=fp32"
                                           : ". Check the driver and, for a quantised model, quantized_engine";
    }

    void compare_input(const Tensor& tensor, const Golden::Sample& sample, const InputRecipe& input) {
        const std::string advice = cat(". Check \"input\" in ", model_.recipe_origin);
        if (tensor.shape != sample.shape) {
            refuse(cat("the input tensor diverged: its shape is ", shape_text(tensor.shape), ", and Python's is ",
                       shape_text(sample.shape), advice));
        }
        const std::vector<float> found = read_values({tensor}).at(0);
        const std::size_t plane = found.size() / static_cast<std::size_t>(tensor.shape[1]);
        const auto channels = static_cast<std::size_t>(input.channels());
        double worst = outcome_.input_difference.value_or(0);
        for (std::size_t i = 0; i < sample.values.size(); ++i) {
            const double wanted = sample.values[i];
            const double rounding = model_.settings.half ? std::abs(wanted) / 2048 : 0;
            const double levels = (std::abs(found[i * sample.step] - wanted) - rounding) *
                                  input.std.at(i * sample.step / plane % channels) * 255;
            worst = std::isnan(levels) ? INFINITY : std::max(worst, levels);
        }
        outcome_.input_difference = worst;
        // OpenCV's own builds differ by one level.
        if (worst > 1.05)
            refuse(
                cat("the input tensor diverged: it is up to ", rounded(worst), " levels of 255 from Python's", advice));
    }

    void compare_outputs(const Tensors& outputs) {
        const Values values = read_values(outputs);
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            if (std::any_of(values[i].begin(), values[i].end(), [](float value) { return !(value < INFINITY); })) {
                refuse(cat(network_diverged, "its \"", outputs[i].name, "\" holds NaN or infinity",
                           model_.settings.half && !is_int8() ? ", as when FP16 overflows" : "", network_advice()));
            }
        }
        for (std::size_t i = 0; i < golden_.outputs.size(); ++i) {
            const std::optional<Golden::Sample>& sample = golden_.outputs[i];
            if (!sample) continue;
            if (i >= outputs.size() || outputs[i].shape != sample->shape) {
                refuse(
                    cat(network_diverged, "its output ", i, " is not of Python's shape, ", shape_text(sample->shape)));
            }
            std::vector<float> found(sample->values.size());
            for (std::size_t at = 0; at < found.size(); ++at) found[at] = values[i][at * sample->step];
            const double share = relative_difference(sample->values, found);
            outcome_.network_difference = std::max(outcome_.network_difference.value_or(0), share);
            if (const double limit = std::max(output_limit(), golden_.tolerance.value_or(0)); share > limit) {
                refuse(cat(network_diverged, "its \"", outputs[i].name, "\" is ", rounded(100 * share),
                           "% from Python's, above the limit of ", 100 * limit, '%', network_advice()));
            }
        }
    }

    void compare_answer(const Tensors& outputs, const Placement& placement) {
        const Recipe recipe = recipe_to_compare(model_.recipe, golden_);
        const std::unique_ptr<Task> task = make_task(recipe.task, recipe, stream_);
        OwnMemory memory;
        TaskResult result;
        during(network_diverged, [&] {
            const Tensors reduced = task->reduce(outputs, 1);
            const Task::Finish finish = task->fetch(reduced, placement, memory.lender());
            stream_.wait();
            finish(result);
        });
        const std::string difference = answer_difference(golden_, result, memory, is_rough());
        if (difference.empty()) return;
        const std::string advice = cat(". Check \"output\" in ", model_.recipe_origin);
        // A network that is near Python's, and not equal, may still be why the answer is off.
        if (outcome_.network_difference.value_or(1) > 1e-3)
            refuse(cat(network_diverged, difference, network_advice(), advice));
        refuse(cat("the input tensor and the network match Python's, but ", difference, advice));
    }

    const LoadedModel& model_;
    Stream& stream_;
    SelfCheck& outcome_;
    Golden golden_;
    std::shared_ptr<void> image_owner_, reference_owner_;
    Frame image_;
};

}  // namespace

void read_golden_sample(const ModelFile& model_file, LoadedModel& model) {
    model.golden = model_file.attachment(golden_name, max_recipe_bytes);
    model.golden_image = model_file.attachment(golden_image_name, max_image_bytes);
    model.golden_reference = model_file.attachment(golden_reference_name, max_image_bytes);
}

void check_golden_sample(LoadedModel& model, Stream& stream) {
    const char*& status = model.self_check.status;
    if (!model.settings.self_check || !model.golden) {
        status = model.settings.self_check ? "no golden sample" : "off";
        return;
    }
    if (!model.recipe.input) return model.warn("its golden sample is not checked, because the recipe has no \"input\"");
    status = "failed";
    GoldenCheck(model, stream, model.self_check).run();
    // An input that was made from the recipe agrees with the recipe, whether or not that is the training's.
    status = model.self_check.preprocessing_verified.value_or(true) ? "passed" : "network only";
}

void check_again(const Pipeline& pipeline, Stream& stream) {
    bool checked = false;
    for (std::size_t stage = 0; stage < pipeline.models.size(); ++stage) {
        const LoadedModel& model = pipeline.models[stage];
        if (!model.golden || !model.recipe.input) continue;
        if (model.facts.has_memory())
            fail(SCONCE_ERROR_UNSUPPORTED, model.name, " keeps state between calls, so only its first can be checked");
        SelfCheck outcome;
        pipeline.in_stage(stage, [&] { GoldenCheck(model, stream, outcome).run(); });
        checked = true;
    }
    if (!checked)
        fail(SCONCE_ERROR_NOT_COMPUTED, pipeline.name,
             " has no golden sample that its recipe can run. sconce-export embeds one");
}

}  // namespace sconce
