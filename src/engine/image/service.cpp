#include "image/service.hpp"

#include <cstring>

#include "execute/host_link.hpp"
#include "image/codecs.hpp"
#include "image/draw.hpp"
#include "image/image.hpp"

namespace sconce {
namespace {

Span as_png(std::uint64_t operation, const cv::Mat& pixels) {
    const std::vector<std::uint8_t> png = encode_png(pixels);
    const auto buffer = front::lease(operation, png.size(), Purpose::scratch);
    std::memcpy(buffer.bytes.data(), png.data(), png.size());
    return buffer.span;
}

struct ImageService {
    static FrameBlock handle(const message::Decode& decode) {
        std::shared_ptr<void> owner;
        const Frame frame = decode_image(front::bytes_of(decode.file), decode.flags, owner);
        const Rows& rows = frame.planes[0];
        const auto pixels = front::lease(decode.operation, rows.packed_bytes(), Purpose::input);
        rows.pack_into(pixels.bytes.data());
        FrameBlock block = block_of(frame);
        block.planes = {{pixels.span, static_cast<std::int64_t>(rows.row_bytes)}};
        return block;
    }

    static Span handle(const message::DrawMask& draw) { return as_png(draw.operation, view_of(draw.mask)); }

    static Span handle(const message::DrawBoxMask& draw) {
        return as_png(draw.operation, draw_box_mask(draw.width, draw.height, draw.mask));
    }

    static Span handle(const message::DrawOverlay& draw) {
        return as_png(draw.operation, draw_overlay(front::frame_of(draw.frame), draw.result));
    }
};

}  // namespace

std::string serve_images(std::string_view bytes) {
    using namespace message;
    ImageService service;
    return dispatch<Decode, DrawMask, DrawBoxMask, DrawOverlay>(service, bytes);
}

}  // namespace sconce
