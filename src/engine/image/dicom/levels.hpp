// From a DICOM frame's stored samples to the values that they stand for.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "image/codecs.hpp"
#include "image/dicom/samples.hpp"

namespace sconce::dicom {

/// Inputs beyond its ends get the nearest entry.
struct LookupTable {
    int first_input = 0;
    int bits = 0;                        ///< Of an entry.
    std::vector<std::uint16_t> entries;  ///< Never empty.

    /// `descriptor` and `data` are those attributes' bytes.
    static LookupTable read(std::string_view descriptor, std::string_view data, bool has_signed_input,
                            bool is_segmented = false);

    std::uint16_t operator()(double input) const;
    double highest() const { return (1 << bits) - 1; }
};

/// From black at `center - width / 2` to white at `center + width / 2`.
struct VoiWindow {
    double center = 0, width = 0;
    bool is_sigmoid = false;
};

struct GreyLevels {
    double slope = 1, intercept = 0;
    std::shared_ptr<const LookupTable> modality_table, voi_table;  ///< These come before the slope and the window.
    std::optional<VoiWindow> window;
};

/// In the modality's units, with white as the highest value.
CodecOutput modality_values(const Samples& samples, const PixelModule& layout, const GreyLevels& levels);

/// Mono8, as a viewer shows the frame.
CodecOutput windowed(const Samples& samples, const PixelModule& layout, const GreyLevels& levels);

CodecOutput through_palette(const Samples& samples, const std::array<LookupTable, 3>& rgb);
CodecOutput in_colour(const Samples& samples, const PixelModule& layout);

}  // namespace sconce::dicom
