#include "base/pixel_format.hpp"

#include <vector>

#include "base/error.hpp"

namespace sconce {
namespace {

using enum Arrangement;
using enum Packing;
using enum YuvCoding;

// Each is named by the order of its bytes.
constexpr PixelLayout yuv444{yuv, byte, 8, 3, {0, 1, 2}, 0};
constexpr PixelLayout uyv{yuv, byte, 8, 3, {1, 0, 2}, 0};
constexpr PixelLayout yuyv{yuv, byte, 8, 4, {0, 1, 3}, 1};
constexpr PixelLayout uyvy{yuv, byte, 8, 4, {1, 0, 2}, 1};
constexpr PixelLayout yyuyyv{yuv, byte, 8, 6, {0, 2, 5}, 2};
constexpr PixelLayout uyyvyy{yuv, byte, 8, 6, {1, 0, 3}, 2};

constexpr PixelLayout coded(PixelLayout layout, YuvCoding coding) {
    layout.coding = coding;
    return layout;
}

constexpr std::array<PixelFormat, 84> formats{{
    {{interleaved, byte, 8, 1, {}}, SCONCE_PIXEL_MONO8, "Mono8"},
    {{interleaved, word, 10, 1, {}}, SCONCE_PIXEL_MONO10, "Mono10"},
    {{interleaved, word, 12, 1, {}}, SCONCE_PIXEL_MONO12, "Mono12"},
    {{interleaved, word, 14, 1, {}}, SCONCE_PIXEL_MONO14, "Mono14"},
    {{interleaved, word, 16, 1, {}}, SCONCE_PIXEL_MONO16, "Mono16"},
    {{interleaved, stream, 10, 1, {}}, SCONCE_PIXEL_MONO10P, "Mono10p"},
    {{interleaved, stream, 12, 1, {}}, SCONCE_PIXEL_MONO12P, "Mono12p"},
    {{interleaved, stream, 14, 1, {}}, SCONCE_PIXEL_MONO14P, "Mono14p"},
    {{interleaved, triple, 10, 1, {}}, SCONCE_PIXEL_MONO10_PACKED, "Mono10Packed"},
    {{interleaved, triple, 12, 1, {}}, SCONCE_PIXEL_MONO12_PACKED, "Mono12Packed"},
    {{bayer, byte, 8, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG8, "BayerRG8"},
    {{bayer, byte, 8, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR8, "BayerGR8"},
    {{bayer, byte, 8, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB8, "BayerGB8"},
    {{bayer, byte, 8, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG8, "BayerBG8"},
    {{bayer, word, 10, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG10, "BayerRG10"},
    {{bayer, word, 10, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR10, "BayerGR10"},
    {{bayer, word, 10, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB10, "BayerGB10"},
    {{bayer, word, 10, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG10, "BayerBG10"},
    {{bayer, word, 12, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG12, "BayerRG12"},
    {{bayer, word, 12, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR12, "BayerGR12"},
    {{bayer, word, 12, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB12, "BayerGB12"},
    {{bayer, word, 12, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG12, "BayerBG12"},
    {{bayer, word, 14, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG14, "BayerRG14"},
    {{bayer, word, 14, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR14, "BayerGR14"},
    {{bayer, word, 14, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB14, "BayerGB14"},
    {{bayer, word, 14, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG14, "BayerBG14"},
    {{bayer, word, 16, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG16, "BayerRG16"},
    {{bayer, word, 16, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR16, "BayerGR16"},
    {{bayer, word, 16, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB16, "BayerGB16"},
    {{bayer, word, 16, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG16, "BayerBG16"},
    {{bayer, stream, 10, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG10P, "BayerRG10p"},
    {{bayer, stream, 10, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR10P, "BayerGR10p"},
    {{bayer, stream, 10, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB10P, "BayerGB10p"},
    {{bayer, stream, 10, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG10P, "BayerBG10p"},
    {{bayer, stream, 12, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG12P, "BayerRG12p"},
    {{bayer, stream, 12, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR12P, "BayerGR12p"},
    {{bayer, stream, 12, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB12P, "BayerGB12p"},
    {{bayer, stream, 12, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG12P, "BayerBG12p"},
    {{bayer, stream, 14, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG14P, "BayerRG14p"},
    {{bayer, stream, 14, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR14P, "BayerGR14p"},
    {{bayer, stream, 14, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB14P, "BayerGB14p"},
    {{bayer, stream, 14, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG14P, "BayerBG14p"},
    {{bayer, triple, 10, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG10_PACKED, "BayerRG10Packed"},
    {{bayer, triple, 10, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR10_PACKED, "BayerGR10Packed"},
    {{bayer, triple, 10, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB10_PACKED, "BayerGB10Packed"},
    {{bayer, triple, 10, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG10_PACKED, "BayerBG10Packed"},
    {{bayer, triple, 12, 1, {0, 0}}, SCONCE_PIXEL_BAYER_RG12_PACKED, "BayerRG12Packed"},
    {{bayer, triple, 12, 1, {1, 0}}, SCONCE_PIXEL_BAYER_GR12_PACKED, "BayerGR12Packed"},
    {{bayer, triple, 12, 1, {0, 1}}, SCONCE_PIXEL_BAYER_GB12_PACKED, "BayerGB12Packed"},
    {{bayer, triple, 12, 1, {1, 1}}, SCONCE_PIXEL_BAYER_BG12_PACKED, "BayerBG12Packed"},
    {{interleaved, byte, 8, 3, {0, 1, 2}}, SCONCE_PIXEL_RGB8, "RGB8"},
    {{interleaved, byte, 8, 3, {2, 1, 0}}, SCONCE_PIXEL_BGR8, "BGR8"},
    {{interleaved, byte, 8, 4, {0, 1, 2}}, SCONCE_PIXEL_RGBA8, "RGBa8"},
    {{interleaved, byte, 8, 4, {2, 1, 0}}, SCONCE_PIXEL_BGRA8, "BGRa8"},
    {{interleaved, word, 10, 3, {0, 1, 2}}, SCONCE_PIXEL_RGB10, "RGB10"},
    {{interleaved, word, 10, 3, {2, 1, 0}}, SCONCE_PIXEL_BGR10, "BGR10"},
    {{interleaved, word, 12, 3, {0, 1, 2}}, SCONCE_PIXEL_RGB12, "RGB12"},
    {{interleaved, word, 12, 3, {2, 1, 0}}, SCONCE_PIXEL_BGR12, "BGR12"},
    {{interleaved, word, 14, 3, {0, 1, 2}}, SCONCE_PIXEL_RGB14, "RGB14"},
    {{interleaved, word, 14, 3, {2, 1, 0}}, SCONCE_PIXEL_BGR14, "BGR14"},
    {{interleaved, word, 16, 3, {0, 1, 2}}, SCONCE_PIXEL_RGB16, "RGB16"},
    {{interleaved, word, 16, 3, {2, 1, 0}}, SCONCE_PIXEL_BGR16, "BGR16"},
    {{planar, byte, 8, 1, {}}, SCONCE_PIXEL_RGB8_PLANAR, "RGB8_Planar"},
    {{planar, word, 16, 1, {}}, SCONCE_PIXEL_RGB16_PLANAR, "RGB16_Planar"},
    {yuyv, SCONCE_PIXEL_YUV422_8, "YUV422_8"},
    {uyvy, SCONCE_PIXEL_YUV422_8_UYVY, "YUV422_8_UYVY"},
    {uyv, SCONCE_PIXEL_YUV8_UYV, "YUV8_UYV"},
    {uyyvyy, SCONCE_PIXEL_YUV411_8_UYYVYY, "YUV411_8_UYYVYY"},
    {yuv444, SCONCE_PIXEL_YCBCR8, "YCbCr8"},
    {uyv, SCONCE_PIXEL_YCBCR8_CBYCR, "YCbCr8_CbYCr"},
    {yuyv, SCONCE_PIXEL_YCBCR422_8, "YCbCr422_8"},
    {uyvy, SCONCE_PIXEL_YCBCR422_8_CBYCRY, "YCbCr422_8_CbYCrY"},
    {yyuyyv, SCONCE_PIXEL_YCBCR411_8, "YCbCr411_8"},
    {uyyvyy, SCONCE_PIXEL_YCBCR411_8_CBYYCRYY, "YCbCr411_8_CbYYCrYY"},
    {coded(uyv, video_601), SCONCE_PIXEL_YCBCR601_8_CBYCR, "YCbCr601_8_CbYCr"},
    {coded(yuyv, video_601), SCONCE_PIXEL_YCBCR601_422_8, "YCbCr601_422_8"},
    {coded(uyvy, video_601), SCONCE_PIXEL_YCBCR601_422_8_CBYCRY, "YCbCr601_422_8_CbYCrY"},
    {coded(uyyvyy, video_601), SCONCE_PIXEL_YCBCR601_411_8_CBYYCRYY, "YCbCr601_411_8_CbYYCrYY"},
    {coded(uyv, video_709), SCONCE_PIXEL_YCBCR709_8_CBYCR, "YCbCr709_8_CbYCr"},
    {coded(yuyv, video_709), SCONCE_PIXEL_YCBCR709_422_8, "YCbCr709_422_8"},
    {coded(uyvy, video_709), SCONCE_PIXEL_YCBCR709_422_8_CBYCRY, "YCbCr709_422_8_CbYCrY"},
    {coded(uyyvyy, video_709), SCONCE_PIXEL_YCBCR709_411_8_CBYYCRYY, "YCbCr709_411_8_CbYYCrYY"},
    {{interleaved, real, 32, 1, {}}, SCONCE_PIXEL_MONO32F, "Mono32f"},
    {{interleaved, real, 32, 3, {0, 1, 2}}, SCONCE_PIXEL_RGB32F, "RGB32f"},
}};

}  // namespace

std::span<const PixelFormat> pixel_formats() { return formats; }

const PixelFormat& pixel_format(std::uint32_t code) {
    for (const PixelFormat& format : formats) {
        if (format.code == code) return format;
    }
    std::vector<const char*> names;
    names.reserve(formats.size());
    for (const PixelFormat& format : formats) names.push_back(format.name);
    std::string hex = "0x";
    for (int shift = 28; shift >= 0; shift -= 4) hex += "0123456789ABCDEF"[(code >> shift) & 15];
    fail(SCONCE_ERROR_FRAME, "pixel format ", hex, " is not supported. Use the PFNC code of one of: ", join(names));
}

}  // namespace sconce
