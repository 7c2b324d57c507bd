#include <webp/decode.h>

#include "base/frame.hpp"
#include "image/codecs.hpp"

namespace sconce {

CodecOutput decode_webp(std::string_view file) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(file.data());
    int width = 0;
    int height = 0;
    if (WebPGetInfo(bytes, file.size(), &width, &height) == 0) fail_as_damaged("its WebP header is not valid");
    check_size(static_cast<std::uint64_t>(width), static_cast<std::uint64_t>(height), SCONCE_ERROR_IMAGE);
    const cv::Mat pixels(height, width, CV_8UC3);
    if (WebPDecodeBGRInto(bytes, file.size(), pixels.data, pixels.total() * 3, width * 3) == nullptr)
        fail_as_damaged("its WebP data is not valid");
    return {pixels};
}

}  // namespace sconce
