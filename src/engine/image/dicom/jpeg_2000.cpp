#include <openjpeg-2.5/openjpeg.h>

#include <algorithm>
#include <memory>
#include <span>

#include "image/codecs.hpp"
#include "image/dicom/samples.hpp"

namespace sconce::dicom {
namespace {

struct Cursor {
    std::string_view bytes;
    std::size_t at = 0;
};

using StreamOwner = std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)>;

StreamOwner stream_over(Cursor& cursor) {
    constexpr OPJ_SIZE_T chunk = 1 << 16;
    StreamOwner stream(opj_stream_create(chunk, OPJ_TRUE), opj_stream_destroy);
    if (!stream) throw std::bad_alloc();
    opj_stream_set_user_data(stream.get(), &cursor, nullptr);
    opj_stream_set_user_data_length(stream.get(), cursor.bytes.size());
    opj_stream_set_read_function(stream.get(), [](void* target, OPJ_SIZE_T size, void* user) -> OPJ_SIZE_T {
        Cursor& from = *static_cast<Cursor*>(user);
        if (from.at >= from.bytes.size()) return SIZE_MAX;
        const std::size_t count = from.bytes.copy(static_cast<char*>(target), size, from.at);
        from.at += count;
        return count;
    });
    opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T size, void* user) {
        static_cast<Cursor*>(user)->at += static_cast<std::size_t>(size);
        return size;
    });
    opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T to, void* user) -> OPJ_BOOL {
        static_cast<Cursor*>(user)->at = static_cast<std::size_t>(to);
        return OPJ_TRUE;
    });
    return stream;
}

void check_components(const opj_image_t& image, const PixelModule& layout) {
    check_frame_size(layout, image.x1 - image.x0, image.y1 - image.y0, image.numcomps);
    for (const opj_image_comp_t& component : std::span(image.comps, image.numcomps)) {
        check_frame_size(layout, component.w, component.h, image.numcomps);
        if (component.prec != image.comps[0].prec) fail_as_damaged("its JPEG 2000 components differ in depth");
    }
}

template <class T>
void copy_components(const opj_image_t& image, cv::Mat& values) {
    for (std::size_t channel = 0; channel < image.numcomps; ++channel) {
        if (image.comps[channel].data == nullptr) fail_as_damaged("its JPEG 2000 data lacks a component");
        T* target = values.ptr<T>() + channel;
        for (std::size_t i = 0; i < values.total(); ++i)
            target[i * image.numcomps] = static_cast<T>(image.comps[channel].data[i]);
    }
}

}  // namespace

Samples decompress_jpeg_2000(std::string_view frame, const PixelModule& layout) {
    const auto check = [](OPJ_BOOL worked) {
        if (worked == OPJ_FALSE) fail_as_damaged("its compressed frame is not valid JPEG, JPEG-LS or JPEG 2000");
    };
    const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(
        opj_create_decompress(frame.starts_with("\xFF\x4F") ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec);
    if (!codec) throw std::bad_alloc();
    opj_dparameters_t settings;
    opj_set_default_decoder_parameters(&settings);
    check(opj_setup_decoder(codec.get(), &settings));

    Cursor cursor{frame};
    const StreamOwner stream = stream_over(cursor);
    opj_image_t* found = nullptr;
    const OPJ_BOOL has_header = opj_read_header(stream.get(), codec.get(), &found);
    const std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> image(found, opj_image_destroy);
    check(has_header);
    check_components(*image, layout);
    check(opj_decode(codec.get(), stream.get(), image.get()));
    check_components(*image, layout);  // a palette may have changed them

    const int bits = static_cast<int>(image->comps[0].prec);
    if (bits < 1 || bits > 32) fail_as_damaged(cat("its JPEG 2000 frame has samples of ", bits, " bits"));
    cv::Mat values = allocate_samples(layout, bits);
    if (values.depth() == CV_8U) copy_components<std::uint8_t>(*image, values);
    if (values.depth() == CV_16U) copy_components<std::uint16_t>(*image, values);
    if (values.depth() == CV_32S) copy_components<std::int32_t>(*image, values);
    return {values, bits, layout.photometric == Photometric::ybr};
}

}  // namespace sconce::dicom
