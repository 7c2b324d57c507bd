#include "pictures.hpp"

#include "engine.hpp"
#include "line/frame_file.hpp"
#include "os/file.hpp"
#include "os/path.hpp"

namespace sconce {
namespace {

/// Drawing a very large image takes minutes.
constexpr Patience for_an_image{std::chrono::minutes(10)};

std::shared_ptr<Ticket> ticket_for(const Result& result) {
    auto ticket = std::make_shared<Ticket>();
    for (const Slice& slice : result.slices()) ticket->hold(slice);
    return ticket;
}

template <class Draw>
void save(const std::shared_ptr<Ticket>& ticket, const Draw& draw, const char* path) {
    os::write_file(os::to_path(path), ticket->slice_of(any_connection()->call(draw, ticket, for_an_image)).bytes());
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

Decoded decode(Connection& engine, const std::shared_ptr<Ticket>& ticket, const Span& file, std::uint32_t flags,
               const char* name) {
    if (flags > (SCONCE_DECODE_IGNORE_ORIENTATION | SCONCE_DECODE_GRAY))
        fail(SCONCE_ERROR_ARGUMENT, flags, " is not a set of SCONCE_DECODE_ flags");
    Decoded decoded;
    FrameBlock& block = decoded.block;
    try {
        if (const auto saved = line::read_frame_file(ticket->slice_of(file).bytes(), *ticket)) return in_place(*saved);
        block = engine.call(message::Decode{{},
                                            ticket->id(),
                                            file,
                                            (flags & SCONCE_DECODE_IGNORE_ORIENTATION) == 0,
                                            (flags & SCONCE_DECODE_GRAY) != 0},
                            ticket, for_an_image);
        if (block.planes.size() != 1)
            fail(SCONCE_ERROR_INTERNAL, "the engine gives an image of ", block.planes.size(), " planes");
        decoded.pixels = ticket->slice_of(block.planes[0].pixels);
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
    const auto ticket = ticket_for(result);
    save(ticket, message::DrawMask{{}, ticket->id(), result.mask()}, path);
}

void save_box_mask(const Result& result, const BoxMaskBlock& mask, const char* path) {
    const auto ticket = ticket_for(result);
    save(ticket, message::DrawBoxMask{{}, ticket->id(), result.block.width, result.block.height, mask}, path);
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
    const auto ticket = ticket_for(result);
    save(ticket, message::DrawOverlay{{}, ticket->id(), ticket->stage(whole), block}, path);
}

}  // namespace sconce
