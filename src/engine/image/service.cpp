#include "image/service.hpp"

#include <cstring>
#include <map>
#include <mutex>

#include "base/immortal.hpp"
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

class ImageService {
public:
    std::uint32_t handle(const message::CountFrames& count) { return reader_of(count.image)->count(); }

    message::Nothing handle(const message::CloseImage& close) {
        const std::lock_guard lock(mutex_);
        readers_.erase(close.id);
        return {};
    }

    FrameBlock handle(const message::Decode& decode) {
        const message::EncodedImage& image = decode.image;
        std::shared_ptr<void> owner;
        const Frame frame = image.id != 0 ? reader_of(image)->decode(decode.index, owner)
                                          : decode_image(front::bytes_of(image.file), image.flags, owner);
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
        const cv::Size size(static_cast<int>(draw.frame.width), static_cast<int>(draw.frame.height));
        if (draw.as_png) {
            const cv::Mat picture(size, CV_8UC3);
            draw_overlay(draw, picture);
            return as_png(draw.operation, picture);
        }
        const auto pixels = front::lease(draw.operation, std::uint64_t{3} * size.area(), Purpose::output);
        draw_overlay(draw, cv::Mat(size, CV_8UC3, pixels.bytes.data()));
        return pixels.span;
    }

private:
    std::shared_ptr<const ImageReader> reader_of(const message::EncodedImage& image) {
        std::unique_lock lock(mutex_);
        if (const auto kept = readers_.find(image.id); kept != readers_.end()) return kept->second;
        lock.unlock();
        const auto reader = std::make_shared<const ImageReader>(front::bytes_of(image.file), image.flags);
        lock.lock();
        return readers_[image.id] = reader;
    }

    std::mutex mutex_;
    std::map<std::uint64_t, std::shared_ptr<const ImageReader>> readers_;
};

}  // namespace

std::string serve_images(std::string_view bytes) {
    using namespace message;
    return dispatch<CountFrames, Decode, CloseImage, DrawMask, DrawBoxMask, DrawOverlay>(immortal<ImageService>(),
                                                                                         bytes);
}

}  // namespace sconce
