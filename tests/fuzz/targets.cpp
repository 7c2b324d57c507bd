#include "targets.hpp"

#include <algorithm>

#include "preprocess/reading.hpp"
#include "recipe/golden.hpp"
#include "recipe/ultralytics.hpp"
#include "recorder/frame_file.hpp"
#include "result/result.hpp"
#include "rules/judge.hpp"
#include "transport/options.hpp"
#include "transport/worker_connection.hpp"

namespace sconce::fuzz {
namespace {

void require(bool holds, const char* what) {
    if (!holds) throw std::logic_error(what);
}

/// The only way to refuse is an Error that says something.
template <class Work>
bool accepts(const Work& work) {
    try {
        work();
        return true;
    } catch (const Error& error) {
        require(error.status() != SCONCE_OK && *error.what() != '\0', "an error has a status and a message");
        return false;
    }
}

bool run_recipe(std::string_view bytes) {
    std::string json;
    const bool is_recipe = accepts([&] { json = parse_recipe(bytes, "recipe").json; });
    require(!is_recipe || parse_recipe(json, "recipe").json == json, "a recipe reads back as itself");
    const bool is_golden = accepts([&] { parse_golden(bytes); });
    accepts([&] { parse_labels(bytes, "labels"); });
    const std::optional<std::string> imported = import_ultralytics(bytes).json;
    return is_recipe || is_golden || (imported && accepts([&] { parse_recipe(*imported, "imported"); }));
}

bool run_options(std::string_view bytes) {
    accepts([&] { change_options({}, bytes); });
    return accepts([&] {
        const Options options = parse_options(bytes);
        require(options.engine.lanes >= 1 && options.engine.lanes <= 32 && options.queue >= 1 &&
                    options.watchdog.count() >= 1,
                "accepted options are in range");
    });
}

/// A frame's description, without its pointers.
struct Description {
    std::uint32_t format, width, height, significant_bits;
    sconce_rect roi;
    std::int64_t strides[3];
    std::uint16_t sizes[4];
};

/// Reads every pixel of an accepted frame, from buffers that end where a sanitizer sees it, and then from a copy of
/// its window as the engine gets that.
bool run_frame(std::string_view bytes) {
    Description given{};
    bytes.copy(reinterpret_cast<char*>(&given), sizeof given);
    sconce_frame described{0, given.format, given.width, given.height, {}, given.roi, 0, given.significant_bits};
    std::array<std::vector<std::byte>, 3> planes;
    for (std::size_t i = 0; i < planes.size(); ++i) {
        planes[i].resize(given.sizes[i]);
        for (std::size_t at = 0; at < planes[i].size(); ++at)
            planes[i][at] = static_cast<std::byte>(at * 37 + at / 251 + i);
        described.planes[i] = {planes[i].data(), planes[i].size(), given.strides[i]};
    }
    Frame frame;
    if (!accepts([&] { frame = check_frame(described); })) return false;
    Frame staged = frame;
    std::array<std::vector<std::byte>, 3> copies;
    for (std::size_t i = 0; i < frame.format->planes(); ++i) {
        copies[i].resize(frame.planes[i].packed_bytes());
        frame.planes[i].pack_into(copies[i].data());
        staged.planes[i] = frame.window_rows({copies[i].data(), copies[i].size(), 0});
    }
    require(preview(staged) == preview(frame), "a staged frame has the same pixels");
    return true;
}

/// Rules that are accepted for a pipeline of each task also judge a result of it.
bool run_rules(std::string_view bytes) {
    const std::vector<rules::StageTraits> stages{
        {{"find", SCONCE_TASK_DETECT, {"nut"}}, "", {0.25, 1, false}},
        {{"look", SCONCE_TASK_SEGMENT, {"clean", "pit"}, true}, "clean", {0, 1}},
        {{"grade", SCONCE_TASK_CLASSIFY, {"bad", "good"}}, "", {0, 1}},
        {{"odd", SCONCE_TASK_ANOMALY, {"anomaly"}, true}}};
    std::optional<rules::Rules> rules;
    if (!accepts([&] { rules = rules::read_rules(bytes, stages, {{}, {0.1, 0.2}}); }) || !rules) return false;
    require(rules::read_rules(rules->json, stages, {{}, {0.1, 0.2}})->sha256 == rules->sha256,
            "rules read back as themselves");
    ResultBlock block{SCONCE_TASK_PIPELINE, 16, 12};
    block.stages.resize(stages.size());
    block.boxes = {{{0, "nut", 0.5, 1.5, 2, 9, 7.25}}};
    block.regions = {
        {{1, "pit", 0.9, 3, 4, 2, 1, 2, 1, 0, SCONCE_LIST_BOXES, 1, 0.5, {{0, 0}, {2, 0}, {2, 1}, {0, 1}}}}};
    block.classes = {{{1, "bad", 0.7, 0, 0, 0, 0, 0, 2, 0, SCONCE_LIST_REGIONS}, {0, "anomaly", 4, 0, 0, 0, 0, 0, 3}}};
    Result result(block, Operation(), nullptr, 0);
    result.camera = rules->cameras.begin()->first;
    const FrameBlock frame{SCONCE_PIXEL_MONO8, block.width, block.height, {0, 0, block.width, block.height}};
    for (const Reason& reason : rules::judge(*rules, result, frame, nullptr).reasons)
        require(reason.rule < rules->for_camera(result.camera)->fail_if.size() && !reason.text.empty(),
                "a reason has a rule and a text");
    return true;
}

/// A new buffer for each input would take most of the time.
const std::shared_ptr<BufferPool>& shared_pool() {
    static const auto pool = std::make_shared<BufferPool>(0);
    return pool;
}

std::string saved_file(const sconce_frame& frame) {
    Operation operation(shared_pool());
    FailedFrame failed(operation, frame, operation.stage(check_frame(frame)));
    failed.copy_pixels();
    const FrameFile file(failed);
    std::string bytes;
    for (const std::span<const std::byte> piece : file.pieces())
        bytes += std::string_view(reinterpret_cast<const char*>(piece.data()), piece.size());
    return bytes;
}

bool run_saved(std::string_view bytes) {
    Operation operation(shared_pool());
    std::optional<sconce_frame> first;
    if (!accepts([&] { first = read_frame_file(std::as_bytes(std::span(bytes)), operation); }) || !first) return false;
    const std::string again = saved_file(*first);
    const std::optional<sconce_frame> second = read_frame_file(std::as_bytes(std::span(again)), operation);
    require(second && preview(check_frame(*second)) == preview(check_frame(*first)),
            "a frame that is saved again has the same pixels");
    return true;
}

std::vector<std::string> saved_seeds() {
    std::vector<std::string> seeds;
    const std::string pixels(200, 'Z');
    const sconce_plane plane{pixels.data(), pixels.size(), 0};
    for (const std::uint32_t format : {SCONCE_PIXEL_BGR8, SCONCE_PIXEL_MONO10P, SCONCE_PIXEL_BAYER_GB12P,
                                       SCONCE_PIXEL_RGB16_PLANAR, SCONCE_PIXEL_YUV422_8})
        seeds.push_back(saved_file({0, format, 6, 5, {plane, plane, plane}, {1, 2, 4, 3}, 7}));
    return seeds;
}

/// Says what it was given to say, a few bytes at a time, and then ends.
class ScriptedChild final : public os::Child {
public:
    explicit ScriptedChild(std::string script) : script_(std::move(script)) {}
    std::uint32_t id() const override { return 1; }
    std::uint64_t grant(const os::Mapping& /*mapping*/) override { return 0; }
    bool write(std::string_view /*bytes*/, std::optional<std::uint64_t> /*granted*/) override { return true; }
    void kill() override {}
    ExitStatus wait() override { return {}; }

    std::size_t read(char* target, std::size_t capacity) override {
        const std::size_t count = script_.copy(target, std::min<std::size_t>(capacity, 61), at_);
        at_ += count;
        return count;
    }

private:
    std::string script_;
    std::size_t at_ = 0;
};

/// Reads all that a host could of each result, by the sizes that the host would be told.
class Reader final : public Operation {
public:
    Reader() : Operation(std::make_shared<BufferPool>(1 << 20)) {}

    void finished(message::Finished&& finished) override {
        for (const ResultBlock& block : finished.results) {
            const Result result(block, *this, nullptr, 0);
            const auto read = [&](const Span& span, std::uint64_t size) {
                const std::span<const std::byte> bytes = result.bytes(span);
                const auto holds = [&](const Slice& slice) {
                    const std::byte* start = slice.buffer->data();
                    return bytes.data() >= start && size <= slice.buffer->size() &&
                           static_cast<std::uint64_t>(bytes.data() - start) <= slice.buffer->size() - size;
                };
                const std::vector<Slice> all = slices();
                outside |= size > 0 && std::none_of(all.begin(), all.end(), holds);
            };
            if (block.mask)
                read(block.mask->data,
                     std::uint64_t{block.mask->width} * block.mask->height * block.mask->bytes_per_pixel);
            if (block.heat_map) read(block.heat_map->data, std::uint64_t{block.width} * block.height * sizeof(float));
            for (const BoxMaskBlock& mask : block.box_masks.value_or(std::vector<BoxMaskBlock>()))
                read(mask.data, std::uint64_t{mask.bounds.width} * mask.bounds.height);
            for (const TensorBlock& tensor : block.tensors.value_or(std::vector<TensorBlock>()))
                read(tensor.data, dense_bytes(tensor.type, tensor.shape));
        }
        ++ends;
        status = finished.status;
    }

    void failed(const Error& error) noexcept override {
        ++ends;
        status = error.status();
    }

    int ends = 0;
    sconce_status status = SCONCE_OK;
    bool outside = false;
};

// Ids differ from run to run, so an input has these in their place.
constexpr std::uint64_t the_operation = 0x2154454B43495421, the_buffer = 0x2152454646554221;

bool run_worker(std::string_view bytes) {
    const auto operation = std::make_shared<Reader>();
    const Slice buffer = operation->lease(4096, Purpose::output);
    std::string script(bytes);
    for (const auto& [mark, id] : {std::pair(the_operation, operation->id()), {the_buffer, buffer.span.buffer}}) {
        for (std::size_t at = 0; (at = script.find(wire::pack(mark), at)) != std::string::npos; at += 8)
            script.replace(at, 8, wire::pack(id));
    }
    const auto connection = std::make_shared<WorkerConnection>(std::make_unique<ScriptedChild>(script));
    connection->run(operation, {{}, 1, operation->id()});
    connection->listen([](const Error& /*cause*/) {});
    require(operation->ends == 1, "a request ends exactly once");
    require(!operation->outside, "a result lies inside its buffers");
    return operation->status == SCONCE_OK;
}

std::string worker_seed() {
    ResultBlock block{SCONCE_TASK_DETECT, 8, 4};
    block.boxes = {{{.id = 1, .label = "nut"}}};
    block.box_masks = {{{{1, 1, 2, 3}, {the_buffer, 64, 6}}}};
    block.mask = {8, 4, 2, {the_buffer, 65536 - 64, 64}};
    block.heat_map = {"heat", Type::float32, {4, 8}, {the_buffer, 128, 128}};
    block.tensors = {{{"out", Type::int64, {2, 3}, {the_buffer, 256, 48}}}};
    const auto post = [](const auto& message) {
        return Envelope{Envelope::Type::post, SCONCE_OK, 0, pack(message)}.sealed();
    };
    return post(message::Log{{}, SCONCE_LOG_DEBUG, "hello"}) +
           Envelope{Envelope::Type::call, SCONCE_OK, 1, pack(message::Lease{{}, the_operation, 100, Purpose::scratch})}
               .sealed() +
           Envelope{Envelope::Type::reply, SCONCE_ERROR_MODEL, 7, "late"}.sealed() +
           post(message::Finished{{}, the_operation, SCONCE_OK, "", {block}});
}

std::vector<std::string> frame_seeds() {
    std::vector<std::string> seeds;
    for (const std::uint32_t format : {SCONCE_PIXEL_BGR8, SCONCE_PIXEL_MONO10P, SCONCE_PIXEL_MONO12_PACKED,
                                       SCONCE_PIXEL_BAYER_GB12P, SCONCE_PIXEL_RGB16_PLANAR, SCONCE_PIXEL_YUV422_8}) {
        const std::uint32_t width = format == SCONCE_PIXEL_YUV422_8 ? 10 : 9;
        const auto row = static_cast<std::int64_t>(pixel_format(format).bytes(width));
        for (const std::int64_t stride : {std::int64_t{0}, -row - 3}) {
            const auto size =
                static_cast<std::uint16_t>(stride == 0 ? pixel_format(format).bytes(width * 7) : row - 6 * stride);
            const Description given{format, width, 7, 0, {3, 2, 6, 5}, {stride, stride, stride}, {size, size, size}};
            seeds.emplace_back(reinterpret_cast<const char*>(&given), sizeof given);
        }
    }
    return seeds;
}

}  // namespace

const std::vector<Target>& targets() {
    static const std::vector<Target> all{
        {"recipe",
         run_recipe,
         {R"({"format": 1, "task": "detect", "input": {"width": 64, "height": 48, "color": "rgb", "fit": "letterbox", "pad": 0, 
             "resize": "opencv-linear", "mean": [0.1, 0.2, 0.3], "std": 2, "window": [1, 900], "invert": true}, 
             "output": {"layout": "boxes", "iou": 0.5, "coordinates": "xywh", "tensor": 1}, "labels": ["a", "b"]})",
          R"({"task": "segment", "input": {"color": "gray", "fit": "none", "scale": "percentile", "percentiles": [1, 99]}, 
             "output": {"background": null, "threshold": 0.4}, "labels": "names.txt"} // a comment)",
          R"({"task": "raw", "warm_up": [[1, 3], [2]], "quantized_engine": "x86"})",
          R"({"task": "detect", "imgsz": [64, 64], "names": {"0": "a"}, "args": {"nms": true}, "channels": 1})",
          R"({"format": 1, "task": "detect", "input": {"shape": [1, 3], "step": 2, "values": [1, null]}, "outputs": [null], 
             "answer": {"boxes": [[1, 0.5, 1, 2, 3, 4]], "points": [[1, 2, 3]], "threshold": 0.5}})"}},
        {"options",
         run_options,
         {"device=cuda:1;precision=fp16;memory_limit=1.5GiB;lanes=2;queue=9;when_full=drop-oldest",
          R"(recipe="a;""b"; isolate=on; worker=left; watchdog=1.5s; open_timeout=off; priority=high; operators=x)",
          "rules=a.json;save_failed=failed;save_failed_limit=2GB;batch_delay=200us;keep_warm=5ms;mask=off"}},
        {"rules",
         run_rules,
         {R"({"fail_if": [{"label": "pit", "length_mm": {"above": 0.125, "at_most": 100.5}}],
              "pixel_size_mm": {"x": 0.125, "y": 0.25}, "ignore": [{"polygon": [[0, 0], [12.5, 1], [3, 10.25]]}]})",
          R"({"fail_if": [{"stage": "find", "score": {"at_least": 0.375}, "count": {"not": 4}, "ignore": [{"x": 10}]}]})",
          R"({"cameras": {"left": {"pixel_size": "50x60um", "ignore": [{"x_mm": 0.5, "height_mm": 0.25}]}, "right": {}},
              "fail_if": [{"label": "pit", "breadth_um": {"above": 10}, "angle": {"below": 45}, "perimeter": {"above": 1}}]})",
          R"({"fail_if": [{"name": "not graded as good", "label": ["good"], "when": "absent"},
                          {"anomaly_score": {"above": 2.5}}]} // a comment)"}},
        {"saved", run_saved, saved_seeds()},
        {"frame", run_frame, frame_seeds()},
        {"worker", run_worker, {worker_seed()}},
    };
    return all;
}

}  // namespace sconce::fuzz
