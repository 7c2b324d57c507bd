// A TIFF in memory, opened with libtiff.
#pragma once

#include <tiffio.h>

#include <array>
#include <cstdint>
#include <memory>
#include <opencv2/core.hpp>
#include <string_view>
#include <vector>

namespace sconce {

class TiffFile {
public:
    /// Of a fixed size, because no exception may pass through libtiff.
    using Message = std::array<char, 200>;

    /// Finds the file's pages, which leave out any thumbnail or pyramid, and goes to the first.
    explicit TiffFile(std::string_view bytes);
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;

    std::uint32_t page_count() const { return static_cast<std::uint32_t>(pages_.size()); }
    void go_to_page(std::uint32_t index);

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
    void find_pages();
    void check_slices_are_pages() const;
    void note(const Message& message, bool loses_data);

    std::string_view bytes_;
    std::uint64_t at_ = 0;
    std::vector<std::uint64_t> pages_;  ///< The offsets of their directories.
    Message cause_{};
    bool lost_data_ = false, lacks_extra_samples_ = false;
    std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

/// In millimetres. Zero unless the current page says that it was measured.
cv::Size2d physical_pixel_size(const TiffFile& file);

}  // namespace sconce
