#include "session/pictures.hpp"

#include "os/file.hpp"
#include "os/path.hpp"
#include "recorder/frame_file.hpp"
#include "transport/transport.hpp"

namespace sconce {
namespace {

/// Drawing a very large image takes minutes.
constexpr Timeout for_an_image{std::chrono::minutes(10)};

std::shared_ptr<Operation> operation_for(const Result& result) {
    auto operation = std::make_shared<Operation>();
    for (const Slice& slice : result.slices()) operation->hold(slice);
    return operation;
}

template <class Draw>
void save(const std::shared_ptr<Operation>& operation, const Draw& draw, const char* path) {
    os::write_file(os::to_path(path),
                   operation->slice_of(any_connection()->call(draw, operation, for_an_image)).bytes());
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

void save_overlay(const Result& result, sconce_frame frame, const char* path) {
    const ResultBlock& block = result.block;
    if (block.task == SCONCE_TASK_RAW)
        fail(SCONCE_ERROR_NOT_COMPUTED, "this result has only tensors, and nothing to draw");
    frame.roi = {};
    const Frame whole = check_frame(frame);
    if (whole.width != block.width || whole.height != block.height) {
        fail(SCONCE_ERROR_FRAME, "the frame is ", whole.width, " x ", whole.height, ", but the result is for one of ",
             block.width, " x ", block.height);
    }
    const auto operation = operation_for(result);
    save(operation, message::DrawOverlay{{}, operation->id(), operation->stage(whole), block}, path);
}

}  // namespace sconce
