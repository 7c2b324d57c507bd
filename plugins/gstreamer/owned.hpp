// Ownership of what GStreamer, Cairo and Pango hand out.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace sconce::gst {

template <auto release>
struct Releaser {
    template <class T>
    void operator()(T* object) const {
        release(object);
    }
};

template <class T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

struct Unref {
    void operator()(void* object) const { gst_mini_object_unref(GST_MINI_OBJECT_CAST(object)); }
};

using BufferRef = std::unique_ptr<GstBuffer, Unref>;
using CapsRef = std::unique_ptr<GstCaps, Unref>;
using EventRef = std::unique_ptr<GstEvent, Unref>;
using Structure = Owned<GstStructure, gst_structure_free>;

}  // namespace sconce::gst
