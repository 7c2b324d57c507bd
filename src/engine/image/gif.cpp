#include <gif_lib.h>

#include <algorithm>
#include <memory>
#include <span>

#include "base/frame.hpp"
#include "image/codecs.hpp"

namespace sconce {
namespace {

class GifFile {
public:
    explicit GifFile(std::string_view bytes) : rest_(bytes) {
        const auto read = [](GifFileType* gif, GifByteType* target, int size) {
            std::string_view& rest = *static_cast<std::string_view*>(gif->UserData);
            const std::size_t count = rest.copy(reinterpret_cast<char*>(target), static_cast<std::size_t>(size));
            rest.remove_prefix(count);
            return static_cast<int>(count);
        };
        gif_.reset(DGifOpen(&rest_, read, nullptr));
        check(gif_ ? GIF_OK : GIF_ERROR);
    }
    GifFile(const GifFile&) = delete;
    GifFile& operator=(const GifFile&) = delete;

    /// False if no image follows.
    bool find_image() {
        GifRecordType record = UNDEFINED_RECORD_TYPE;
        while (DGifGetRecordType(gif_.get(), &record) == GIF_OK && record == EXTENSION_RECORD_TYPE) {
            int kind = 0;
            GifByteType* block = nullptr;
            check(DGifGetExtension(gif_.get(), &kind, &block));
            if (kind == GRAPHICS_EXT_FUNC_CODE && block != nullptr && block[0] == 4 && (block[1] & 1) != 0)
                transparent_ = block[4];
            while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block));
            record = UNDEFINED_RECORD_TYPE;
        }
        return record == IMAGE_DESC_RECORD_TYPE;
    }

    /// The image's indexes, at its place on the screen.
    cv::Mat read_indexes() {
        check(DGifGetImageDesc(gif_.get()));
        const GifImageDesc& image = gif_->Image;
        const cv::Size screen(std::max(gif_->SWidth, image.Left + image.Width),
                              std::max(gif_->SHeight, image.Top + image.Height));
        check_size(static_cast<std::uint64_t>(screen.width), static_cast<std::uint64_t>(screen.height),
                   SCONCE_ERROR_IMAGE);
        check(image.Width > 0 && image.Height > 0 ? GIF_OK : GIF_ERROR);
        cv::Mat indexes(screen, CV_8U);
        if (screen != cv::Size(image.Width, image.Height)) indexes.setTo(transparent_);
        const auto read_rows = [&](int first, int step) {
            for (int y = first; y < image.Height; y += step)
                check(DGifGetLine(gif_.get(), indexes.ptr(image.Top + y) + image.Left, image.Width));
        };
        read_rows(0, image.Interlace ? 8 : 1);
        for (int step = 8; image.Interlace && step > 1; step /= 2) read_rows(step / 2, step);
        return indexes;
    }

    std::span<const GifColorType> palette() const {
        const ColorMapObject* map = gif_->Image.ColorMap != nullptr ? gif_->Image.ColorMap : gif_->SColorMap;
        if (map == nullptr) return {};
        return {map->Colors, static_cast<std::size_t>(map->ColorCount)};
    }

private:
    static void check(int outcome) {
        if (outcome != GIF_OK) fail_as_damaged("its GIF data is not valid");
    }

    std::string_view rest_;
    int transparent_ = 0;
    std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_{nullptr,
                                                              [](GifFileType* gif) { DGifCloseFile(gif, nullptr); }};
};

}  // namespace

CodecOutput decode_gif(std::string_view bytes) {
    GifFile file(bytes);
    if (!file.find_image()) fail_as_damaged("the GIF has no image");
    cv::Mat pixels = file.read_indexes();
    if (file.find_image()) refuse_animation();
    const std::span<const GifColorType> palette = file.palette();
    if (palette.empty()) return {pixels};

    std::vector<cv::Vec3b> colours(256);
    std::ranges::transform(palette, colours.begin(),
                           [](const GifColorType& colour) { return cv::Vec3b(colour.Blue, colour.Green, colour.Red); });
    cv::Mat table(colours);
    if (std::ranges::all_of(colours, [](const cv::Vec3b& bgr) { return bgr[0] == bgr[1] && bgr[1] == bgr[2]; })) {
        cv::extractChannel(cv::Mat(colours), table = cv::Mat(), 0);
    } else {
        cv::merge(std::vector(3, pixels), pixels);
    }
    cv::LUT(pixels, table, pixels);
    return {pixels};
}

}  // namespace sconce
