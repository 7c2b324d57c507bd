// The messages about image files and overlays, which belong to no model.
#pragma once

#include "protocol/messages.hpp"

namespace sconce::message {

struct EncodedImage {
    /// Unless it is zero, the engine keeps the file's structure under this number until CloseImage. A new worker reads
    /// it again.
    std::uint64_t id = 0;
    Span file;
    std::uint32_t flags = 0;  ///< SCONCE_DECODE_ flags.
    void fields(auto& io) { io(id, file, flags); }
};

struct CountFrames : Message<Kind::count_frames, std::uint32_t> {
    EncodedImage image;
    void fields(auto& io) { io(image); }
};

/// An image without an id must have a single frame.
struct Decode : Message<Kind::decode, FrameBlock> {
    std::uint64_t operation = 0;
    EncodedImage image;
    std::uint32_t index = 0;
    void fields(auto& io) { io(operation, image, index); }
};

struct CloseImage : Message<Kind::close_image> {
    std::uint64_t id = 0;
    void fields(auto& io) { io(id); }
};

/// This and the next reply with the bytes of a PNG file.
struct DrawMask : Message<Kind::draw_mask, Span> {
    std::uint64_t operation = 0;
    MaskBlock mask;
    void fields(auto& io) { io(operation, mask); }
};

struct DrawBoxMask : Message<Kind::draw_box_mask, Span> {
    std::uint64_t operation = 0;
    std::uint32_t width = 0, height = 0;
    BoxMaskBlock mask;
    void fields(auto& io) { io(operation, width, height, mask); }
};

struct BrokenRule {
    std::uint32_t rule = 0;
    std::string name;
    void fields(auto& io) { io(rule, name); }
};

/// Replies with a PNG file, or with BGR8 rows without padding.
struct DrawOverlay : Message<Kind::draw_overlay, Span> {
    std::uint64_t operation = 0;
    bool as_png = false;
    FrameBlock frame;
    ResultBlock result;
    std::optional<bool> passed;
    std::vector<BrokenRule> broken_rules;
    std::vector<double> region_lengths_mm, box_lengths_mm;  ///< Empty without a pixel size.
    void fields(auto& io) {
        io(operation, as_png, frame, result, passed, broken_rules, region_lengths_mm, box_lengths_mm);
    }
};

}  // namespace sconce::message
