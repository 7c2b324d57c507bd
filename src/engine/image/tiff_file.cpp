#include "image/tiff_file.hpp"

#include <charconv>
#include <cstdio>

#include "image/codecs.hpp"

namespace sconce {
namespace {

TiffFile& file_of(void* handle) { return *static_cast<TiffFile*>(handle); }

bool mentions(const char* text, std::string_view word) {
    return text != nullptr && std::string_view(text).find(word) != std::string_view::npos;
}

TiffFile::Message formatted(const char* format, va_list arguments) {
    TiffFile::Message message{};
    std::vsnprintf(message.data(), message.size(), format, arguments);
    return message;
}

/// libtiff only warns when a tag is cut off, and when a codec makes up pixels.
bool tells_of_loss(const char* module, const char* warning) {
    if (mentions(warning, "Corrupt JPEG data")) return !mentions(warning, "extraneous bytes");
    return mentions(module, "Fax") || mentions(warning, "Premature end of JPEG") || mentions(warning, "IO error");
}

}  // namespace

TiffFile::TiffFile(std::string_view bytes) : bytes_(bytes) {
    open();
    find_pages();
    go_to_page(0);
}

void TiffFile::go_to_page(std::uint32_t index) {
    if (pages_[index] != TIFFCurrentDirOffset(get()) || lost_data_ || cause_[0] != 0) {
        cause_ = {};
        lost_data_ = lacks_extra_samples_ = false;
        check(TIFFSetSubDirectory(get(), pages_[index]) != 0);
    }
    check_slices_are_pages();
    // libtiff calls it an error when it skips a tag, but has then read the directory all the same.
    cause_ = {};
}

void TiffFile::note(const Message& message, bool loses_data) {
    if (cause_[0] == 0) cause_ = message;
    lost_data_ |= loses_data;
}

void TiffFile::check(bool worked) const {
    if (!worked || lost_data_) fail_as_damaged(cause_.data());
}

void TiffFile::open() {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    const auto on_error = [](TIFF*, void* self, const char* module, const char* format, va_list arguments) {
        // The fax codecs go on after a line that they cannot read.
        file_of(self).note(formatted(format, arguments), mentions(module, "Fax"));
        return 1;
    };
    const auto on_warning = [](TIFF*, void* self, const char* module, const char* format, va_list arguments) {
        const Message message = formatted(format, arguments);
        file_of(self).lacks_extra_samples_ |= mentions(format, "Defining non-color channels as ExtraSamples");
        if (tells_of_loss(module, message.data())) file_of(self).note(message, true);
        return 1;
    };
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);

    const auto read = [](thandle_t self, void* target, tmsize_t size) -> tmsize_t {
        TiffFile& file = file_of(self);
        if (file.at_ >= file.bytes_.size()) return 0;
        const std::size_t count =
            file.bytes_.copy(static_cast<char*>(target), static_cast<std::size_t>(size), file.at_);
        file.at_ += count;
        return static_cast<tmsize_t>(count);
    };
    const auto seek = [](thandle_t self, toff_t offset, int from) -> toff_t {
        TiffFile& file = file_of(self);
        return file.at_ = offset + (from == SEEK_SET ? 0 : (from == SEEK_CUR ? file.at_ : file.bytes_.size()));
    };
    const auto size = [](thandle_t self) -> toff_t { return file_of(self).bytes_.size(); };
    const auto map = [](thandle_t self, void** start, toff_t* length) {
        *start = const_cast<char*>(file_of(self).bytes_.data());
        *length = file_of(self).bytes_.size();
        return 1;
    };
    const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
    tiff_.reset(TIFFClientOpenExt(
        "TIFF", "r", this, read, write, seek, [](thandle_t) { return 0; }, size, map, [](thandle_t, void*, toff_t) {},
        options.get()));
    check(tiff_ != nullptr);
}

void TiffFile::find_pages() {
    for (std::uint32_t count = 1;; ++count) {
        if ((tag<std::uint32_t>(TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0)
            pages_.push_back(TIFFCurrentDirOffset(get()));
        if (TIFFLastDirectory(get()) == 0) {
            lacks_extra_samples_ = false;
            check(TIFFReadDirectory(get()) != 0);
            continue;
        }
        if (!pages_.empty()) return;
        std::uint16_t children = 0;
        const std::uint64_t* offsets = nullptr;
        if (count > 1 || TIFFGetField(get(), TIFFTAG_SUBIFD, &children, &offsets) != 0) {
            fail(SCONCE_ERROR_UNSUPPORTED,
                 "the TIFF's pages are only previews, as in a camera's raw file. Save the full image as a plain TIFF");
        }
        pages_.push_back(TIFFCurrentDirOffset(get()));
        return;
    }
}

/// A volume may be a single page. So may an ImageJ stack, which then lies behind its first image.
void TiffFile::check_slices_are_pages() const {
    constexpr std::string_view key = "\nimages=";
    const std::string_view description = tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
    std::uint32_t slices = 1;
    if (const std::size_t at = description.find(key);
        description.starts_with("ImageJ=") && at != std::string_view::npos)
        std::from_chars(description.data() + at + key.size(), description.data() + description.size(), slices);
    if (slices > page_count() || tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) {
        fail(SCONCE_ERROR_UNSUPPORTED,
             "the TIFF keeps a volume or a stack in one page. Save it as several pages, with one for each slice");
    }
}

}  // namespace sconce
