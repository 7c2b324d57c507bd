#include "session/pictures.hpp"

#include "os/file.hpp"
#include "os/path.hpp"
#include "recorder/frame_file.hpp"
#include "transport/engine.hpp"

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

/// The block refers to the frame's window, where that already lies.
Decoded in_place(const line::SavedFrame& saved) {
    const Frame frame = check_frame(saved.frame);
    Decoded decoded{{frame.format->code,
                     frame.width,
                     frame.height,
                     frame.roi,
                     frame.unbroken,
                     {},
                     frame.significant_bits,
                     frame.tag},
                    saved.pixels,
                    saved.frame};
    for (const Rows& rows : frame.used_planes()) {
        const std::span<const std::byte> bytes = rows.extent();
        const auto offset = static_cast<std::uint64_t>(bytes.data() - saved.pixels.buffer->data());
        decoded.block.planes.push_back({{saved.pixels.span.buffer, offset, bytes.size()}, rows.stride});
    }
    return decoded;
}

}  // namespace

Decoded decode(Connection& engine, const std::shared_ptr<Operation>& operation, const Span& file, std::uint32_t flags,
               const char* name) {
    if (flags > (SCONCE_DECODE_IGNORE_ORIENTATION | SCONCE_DECODE_GRAY))
        fail(SCONCE_ERROR_ARGUMENT, flags, " is not a set of SCONCE_DECODE_ flags");
    Decoded decoded;
    FrameBlock& block = decoded.block;
    try {
        if (const auto saved = line::read_frame_file(operation->slice_of(file).bytes(), *operation))
            return in_place(*saved);
        block = engine.call(message::Decode{{},
                                            operation->id(),
                                            file,
                                            (flags & SCONCE_DECODE_IGNORE_ORIENTATION) == 0,
                                            (flags & SCONCE_DECODE_GRAY) != 0},
                            operation, for_an_image);
        if (block.planes.size() != 1)
            fail(SCONCE_ERROR_INTERNAL, "the engine gives an image of ", block.planes.size(), " planes");
        decoded.pixels = operation->slice_of(block.planes[0].pixels);
        const sconce_plane plane{decoded.pixels.bytes().data(), decoded.pixels.span.length, block.planes[0].stride};
        decoded.frame = {0, block.format, block.width, block.height, {plane}, {}, 0, block.significant_bits};
        check_frame(decoded.frame);
    } catch (const Error& error) {
        if (name == nullptr) throw;
        fail(error.status(), name, ": ", error.what());
    }
    return decoded;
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
