// The colours of every overlay: the engine's, the GStreamer element's and the report's.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace sconce {

using Rgb = std::array<std::uint8_t, 3>;

/// Shares the colours among a model's stages, so that a colour always means the same stage.
class Palette {
public:
    static constexpr Rgb neutral{255, 255, 255}, pass{90, 220, 110}, fail{255, 100, 100};

    explicit Palette(std::size_t stages = 1) : stages_(std::max<std::size_t>(stages, 1)) {}

    Rgb of_box(std::size_t stage, int id) const {
        // The first few stay apart for the commonest kinds of colour blindness.
        constexpr std::array<std::uint32_t, 12> colours{0xFF6E14, 0x32BEFF, 0xF5E63C, 0xF06ED2, 0x28D282, 0x8C82FF,
                                                        0xFFBE96, 0x96FFE6, 0x96AA1E, 0xFF506E, 0xBEFF8C, 0xEBC8FF};
        const std::size_t share = stages_ == 1 ? 7 : std::max<std::size_t>(colours.size() / stages_, 1);
        const std::uint32_t hex = colours[(stage + static_cast<std::size_t>(id) % share * stages_) % colours.size()];
        return {static_cast<std::uint8_t>(hex >> 16), static_cast<std::uint8_t>(hex >> 8),
                static_cast<std::uint8_t>(hex)};
    }

    /// Class 0 is most often the background.
    Rgb of_region(std::size_t stage, int id) const {
        return id == 0 && stages_ == 1 ? Rgb{200, 200, 200} : of_box(stage, id - 1);
    }

    Rgb of_class(std::size_t stage, int id) const { return stages_ == 1 ? neutral : of_box(stage, id); }

private:
    std::size_t stages_;
};

}  // namespace sconce
