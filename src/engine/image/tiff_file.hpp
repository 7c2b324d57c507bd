// A TIFF in memory, opened with libtiff.
#pragma once

#include <tiffio.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

namespace sconce {

class TiffFile {
public:
    /// Of a fixed size, because no exception may pass through libtiff.
    using Message = std::array<char, 200>;

    /// Goes to the file's one full image, past any thumbnail or pyramid. Fails if it has several.
    explicit TiffFile(std::string_view bytes);
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;

    TIFF* get() const { return tiff_.get(); }

    /// `T` must be the type that libtiff gives that tag.
    template <class T>
    T tag(std::uint32_t name, T absent) const {
        TIFFGetField(get(), name, &absent);
        return absent;
    }

    /// Whether libtiff had to make up the ExtraSamples tag.
    bool lacks_extra_samples() const { return lacks_extra_samples_; }

    /// Fails with libtiff's own words, unless `worked` and libtiff has lost no data on the way.
    void check(bool worked) const;

private:
    void open();
    void find_image();
    void check_single_slice() const;
    void note(const Message& message, bool loses_data);

    std::string_view bytes_;
    std::uint64_t at_ = 0;
    Message cause_{};
    bool lost_data_ = false, lacks_extra_samples_ = false;
    std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace sconce
