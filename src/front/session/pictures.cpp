#include "session/pictures.hpp"

#include "os/file.hpp"
#include "os/path.hpp"
#include "recorder/frame_file.hpp"
#include "result/measures.hpp"
#include "transport/transport.hpp"

namespace sconce {
namespace {

/// Drawing a very large image takes minutes.
constexpr Timeout for_an_image{std::chrono::minutes(10)};

std::shared_ptr<Operation> operation_for(const Result& result,
                                         std::shared_ptr<Operation> operation = std::make_shared<Operation>()) {
    for (const Slice& slice : result.slices()) operation->hold(slice);
    return operation;
}

template <class Draw>
void save(const std::shared_ptr<Operation>& operation, const Draw& draw, const char* path) {
    os::write_file(os::to_path(path),
                   operation->slice_of(any_connection()->call(draw, operation, for_an_image)).bytes());
}

/// A frame that was decoded again has no tag, and a copy may have another stride or no region of interest.
void check_was_run(const Result& result, sconce_frame frame) {
    constexpr const char* advice = ". Draw a result on the frame that was run, before its buffer is used again";
    const ResultBlock& block = result.block;
    if (frame.width != block.width || frame.height != block.height) {
        fail(SCONCE_ERROR_FRAME, "the frame is ", frame.width, " x ", frame.height, ", but the result is for one of ",
             block.width, " x ", block.height);
    }
    if (frame.tag != block.tag && frame.tag != 0 && block.tag != 0)
        fail(SCONCE_ERROR_FRAME, "the frame has tag ", frame.tag, ", but the result is for tag ", block.tag, advice);
    frame.roi = result.fingerprint.roi;
    const Frame checked = check_frame(frame);
    if (frame.pixel_format != result.fingerprint.pixel_format) {
        fail(SCONCE_ERROR_FRAME, "the frame is ", checked.format->name, ", but the result is for one in ",
             pixel_format(result.fingerprint.pixel_format).name,
             ". Pass the frame that was run. For a file, decode it with the flags that the model's description names");
    }
    if (fingerprint_of(checked).hash != result.fingerprint.hash)
        fail(SCONCE_ERROR_FRAME, "the frame's pixels are not those that gave this result", advice);
}

std::vector<double> lengths_mm(const std::optional<std::vector<Item>>& items, const Result& result) {
    std::vector<double> lengths;
    if (!items || !result.pixel_size.is_known()) return lengths;
    for (const Item& item : *items) lengths.push_back(measures_of(item, result.pixel_size).length);
    return lengths;
}

message::DrawOverlay overlay_message(const Result& result, sconce_frame frame, Operation& operation, bool as_png) {
    const ResultBlock& block = result.block;
    if (!block.classes && !block.regions && !block.boxes && !block.mask && !block.anomaly_score)
        fail(SCONCE_ERROR_NOT_COMPUTED, "this result has only tensors, and nothing to draw");
    if (block.web)
        fail(SCONCE_ERROR_NOT_COMPUTED, "a web's result lists defects of several strips, so it has no overlay");
    frame.roi = {};
    const Frame whole = check_frame(frame);
    check_was_run(result, frame);
    message::DrawOverlay draw{{}, operation.id(), as_png, operation.stage(whole), block};
    draw.region_lengths_mm = lengths_mm(block.regions, result);
    draw.box_lengths_mm = lengths_mm(block.boxes, result);
    if (!result.judgement) return draw;
    draw.passed = result.judgement->reasons.empty();
    for (const Reason& reason : result.judgement->reasons) draw.broken_rules.push_back({reason.rule, reason.name});
    return draw;
}

void check_flags(std::uint32_t flags) {
    if (flags > (SCONCE_DECODE_IGNORE_ORIENTATION | SCONCE_DECODE_GRAY | SCONCE_DECODE_WINDOW))
        fail(SCONCE_ERROR_ARGUMENT, flags, " is not a set of SCONCE_DECODE_ flags");
}

sconce_frame decode_frame(Connection& engine, const std::shared_ptr<Operation>& operation,
                          const message::EncodedImage& image, std::uint32_t index) {
    if (const auto saved = read_frame_file(operation->slice_of(image.file).bytes(), *operation)) return *saved;
    const FrameBlock block = engine.call(message::Decode{{}, operation->id(), image, index}, operation, for_an_image);
    if (block.planes.size() != 1)
        fail(SCONCE_ERROR_INTERNAL, "the engine gives an image of ", block.planes.size(), " planes");
    const std::span<const std::byte> pixels = operation->slice_of(block.planes[0].pixels).bytes();
    const sconce_frame frame{.pixel_format = block.format,
                             .width = block.width,
                             .height = block.height,
                             .planes = {{pixels.data(), pixels.size(), block.planes[0].stride}},
                             .significant_bits = block.significant_bits,
                             .pixel_width_mm = block.pixel_width_mm,
                             .pixel_height_mm = block.pixel_height_mm};
    check_frame(frame);
    return frame;
}

}  // namespace

sconce_frame decode(Connection& engine, const std::shared_ptr<Operation>& operation, const Span& file,
                    std::uint32_t flags, const char* name) {
    check_flags(flags);
    try {
        return decode_frame(engine, operation, {0, file, flags}, 0);
    } catch (const Error& error) {
        if (name == nullptr) throw;
        fail(error.status(), name, ": ", error.what());
    }
}

OpenImage::OpenImage(const char* path, std::uint32_t flags) : path_(path) {
    check_flags(flags);
    const auto operation = std::make_shared<Operation>();
    file_ = operation->slice_of(operation->stage_file(os::to_path(path), max_image_bytes));
    image_ = {operation->id(), file_.span, flags};
    connection_ = any_connection();
    try {
        count_ = connection_->call(message::CountFrames{{}, image_}, operation, for_an_image);
    } catch (const Error& error) {
        fail(error.status(), path, ": ", error.what());
    }
}

sconce_frame OpenImage::decode(std::uint32_t index, const std::shared_ptr<Operation>& operation) {
    if (index >= count_) fail(SCONCE_ERROR_ARGUMENT, "index ", index, " is beyond the ", count_, " frames of ", path_);
    try {
        operation->hold(file_);
        return decode_frame(*connection(), operation, image_, index);
    } catch (const Error& error) {
        fail(error.status(), path_, count_ > 1 ? cat(", frame ", index) : "", ": ", error.what());
    }
}

std::shared_ptr<Connection> OpenImage::connection() {
    const std::lock_guard lock(mutex_);
    if (connection_->has_ended()) connection_ = any_connection();
    return connection_;
}

void save_mask(const Result& result, const char* path) {
    const auto operation = operation_for(result);
    save(operation, message::DrawMask{{}, operation->id(), result.mask()}, path);
}

void save_box_mask(const Result& result, const BoxMaskBlock& mask, const char* path) {
    const auto operation = operation_for(result);
    save(operation, message::DrawBoxMask{{}, operation->id(), result.block.width, result.block.height, mask}, path);
}

sconce_frame draw_overlay(const Result& result, const sconce_frame& frame,
                          const std::shared_ptr<Operation>& operation) {
    const message::DrawOverlay draw = overlay_message(result, frame, *operation_for(result, operation), false);
    const std::span<const std::byte> pixels =
        operation->slice_of(any_connection()->call(draw, operation, for_an_image)).bytes();
    const sconce_frame overlay{.pixel_format = SCONCE_PIXEL_BGR8,
                               .width = frame.width,
                               .height = frame.height,
                               .planes = {{pixels.data(), pixels.size(), std::int64_t{3} * frame.width}},
                               .tag = result.block.tag};
    check_frame(overlay);
    return overlay;
}

void save_overlay(const Result& result, const sconce_frame& frame, const char* path) {
    const auto operation = operation_for(result);
    save(operation, overlay_message(result, frame, *operation, true), path);
}

}  // namespace sconce
