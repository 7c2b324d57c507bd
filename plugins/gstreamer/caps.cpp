#include "caps.hpp"

namespace sconce::gst {
namespace {

#define SCONCE_ANY_SIZE "width=(int)[1,MAX], height=(int)[1,MAX], framerate=(fraction)[0/1,MAX]"

// First those that Sconce reads as they are.
constexpr const char* accepted =
    "video/x-raw, format={GRAY8,GRAY16_LE,RGB,BGR,RGBx,BGRx,RGBA,BGRA,RGBP,BGRP,GBR,YUY2,UYVY,"
    "xRGB,xBGR,ARGB,ABGR,I420,YV12,NV12,NV21,Y42B,Y444}, " SCONCE_ANY_SIZE
    "; video/x-bayer, format={rggb,grbg,gbrg,bggr,rggb10le,grbg10le,gbrg10le,bggr10le,rggb12le,grbg12le,gbrg12le,"
    "bggr12le,rggb14le,grbg14le,gbrg14le,bggr14le,rggb16le,grbg16le,gbrg16le,bggr16le}, " SCONCE_ANY_SIZE;

CapsRef drawn_caps() { return CapsRef(gst_caps_from_string("video/x-raw, format=BGRx, " SCONCE_ANY_SIZE)); }

CapsRef both(const CapsRef& preferred, const CapsRef& other) {
    return CapsRef(gst_caps_intersect_full(preferred.get(), other.get(), GST_CAPS_INTERSECT_FIRST));
}

GstStructure* without_format(const GstStructure* from, const char* media) {
    GstStructure* kept = gst_structure_new_empty(media);
    for (const char* field : {"width", "height", "framerate", "pixel-aspect-ratio"}) {
        if (const GValue* value = gst_structure_get_value(from, field)) gst_structure_set_value(kept, field, value);
    }
    return kept;
}

CapsRef in_any_format(const CapsRef& caps) {
    GstCaps* all = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(caps.get()); ++i) {
        for (const char* media : {"video/x-raw", "video/x-bayer"})
            all = gst_caps_merge_structure(all, without_format(gst_caps_get_structure(caps.get(), i), media));
    }
    return CapsRef(all);
}

}  // namespace

CapsRef accepted_caps() { return CapsRef(gst_caps_from_string(accepted)); }

CapsRef possible_caps(GstPad* pad, GstPad* other, GstCaps* filter, bool overlay) {
    const auto own = [&](GstPad* side) { return overlay && GST_PAD_IS_SRC(side) ? drawn_caps() : accepted_caps(); };
    CapsRef caps = both(CapsRef(gst_pad_peer_query_caps(other, overlay ? nullptr : filter)), own(other));
    if (overlay) caps = both(in_any_format(caps), own(pad));
    return filter == nullptr ? std::move(caps) : both(CapsRef(gst_caps_ref(filter)), caps);
}

CapsRef overlay_caps(GstCaps* input) {
    GstStructure* drawn = without_format(gst_caps_get_structure(input, 0), "video/x-raw");
    gst_structure_set(drawn, "format", G_TYPE_STRING, "BGRx", nullptr);
    return CapsRef(gst_caps_new_full(drawn, nullptr));
}

}  // namespace sconce::gst
