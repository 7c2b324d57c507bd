#include <bit>
#include <charconv>
#include <opencv2/imgcodecs.hpp>

#include "image/codecs.hpp"

namespace sconce {

/// OpenCV does not scale a binary PNM by its largest value, and rounds a text one down.
CodecOutput decode_pnm(std::string_view bytes) {
    constexpr int as_stored = cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH;
    // The largest value is the third number, and a bitmap has none.
    int largest = 255;
    std::size_t begin = 2;
    std::size_t end = 2;
    for (int number = 0; number < 3 && bytes[1] != '1' && bytes[1] != '4'; ++number) {
        begin = bytes.find_first_of("#0123456789", end);
        while (begin < bytes.size() && bytes[begin] == '#') {
            begin = bytes.find_first_of("#0123456789", bytes.find_first_of("\r\n", begin));
        }
        if (begin >= bytes.size()) fail(SCONCE_ERROR_IMAGE, "the image is cut off in its header");
        end = std::from_chars(&bytes[begin], bytes.data() + bytes.size(), largest).ptr - bytes.data();
    }
    if (largest == 0 || largest == 255 || largest >= 65535) return {decode_with_opencv(bytes, as_stored)};

    const int white = largest < 255 ? 255 : 65535;
    cv::Mat pixels = decode_with_opencv(cat(bytes.substr(0, begin), white, bytes.substr(end)), as_stored);
    const auto levels = static_cast<std::uint32_t>(largest) + 1;
    if (largest > 255 && std::has_single_bit(levels))
        return {pixels, static_cast<std::uint32_t>(std::countr_zero(levels))};
    const auto scale = [&]<class T>(cv::Mat_<T> samples) {
        for (T& level : samples) level = cv::saturate_cast<T>(1.0 * level / largest * white);
    };
    if (largest < 255) {
        scale(cv::Mat_<uchar>(pixels.reshape(1)));
    } else {
        scale(cv::Mat_<ushort>(pixels.reshape(1)));
    }
    return {pixels, largest < 255 ? 0U : 16U};
}

}  // namespace sconce
