// What an image file's structure says, read without decoding it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/error.hpp"

namespace sconce {

/// Numbers in a file. Reading past its end fails, as a file that is cut off.
class FileView {
public:
    FileView(std::string_view bytes, bool big_endian) : bytes_(bytes), big_endian_(big_endian) {}

    std::string_view part(std::uint64_t at, std::uint64_t size) const {
        if (at > bytes_.size() || size > bytes_.size() - at) {
            fail(SCONCE_ERROR_IMAGE, "the image is cut off after ", bytes_.size(),
                 " bytes. Was it still being written?");
        }
        return bytes_.substr(at, size);
    }

    std::uint64_t number(std::uint64_t at, std::size_t size) const {
        const std::string_view digits = part(at, size);
        std::uint64_t value = 0;
        for (std::size_t i = 0; i < size; ++i)
            value = value << 8 | static_cast<std::uint8_t>(digits[big_endian_ ? i : size - 1 - i]);
        return value;
    }

private:
    std::string_view bytes_;
    bool big_endian_;
};

struct Container {
    enum class Format { png, jpeg, bmp, tiff, webp, pnm, gif, dicom };

    Format format = Format::png;
    int orientation = 1;  ///< EXIF's, from 1 to 8. A TIFF's is left to its codec.
};

/// Where the elements of a DICOM file begin. Empty for any other file.
std::optional<std::size_t> dicom_start(std::string_view file);

/// Fails for other formats, for an animation, and for a PNG, JPEG or WebP file that is cut off.
Container read_container(std::string_view file);

}  // namespace sconce
