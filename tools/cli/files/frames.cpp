#include "files/frames.hpp"

#include <algorithm>
#include <deque>
#include <fstream>
#include <mutex>

#include "base/immortal.hpp"
#include "base/text.hpp"
#include "console/json.hpp"
#include "files/file_version.hpp"
#include "files/paths.hpp"

namespace sconce::cli {
namespace {

/// Opening reads the whole file, so the last few stay open for their other frames.
class OpenImages {
public:
    std::shared_ptr<const ImageFile> open(const fs::path& file, std::uint32_t flags) {
        const std::string key = cat(path_text(file), '/', stamp_of(file), '/', flags);
        const std::lock_guard lock(mutex_);
        for (const auto& [known, image] : recent_) {
            if (known == key) return image;
        }
        if (recent_.size() == 4) recent_.pop_front();
        return recent_.emplace_back(key, std::make_shared<ImageFile>(path_text(file), flags)).second;
    }

private:
    std::mutex mutex_;
    std::deque<std::pair<std::string, std::shared_ptr<const ImageFile>>> recent_;
};

}  // namespace

FrameIndex FrameIndex::of_row(const Json& row) {
    const Json& place = member(row, "frame");
    const Json& all = member(row, "frames");
    if (!place.is_number_integer() || !all.is_number_integer()) return {};
    return {place.get<std::uint32_t>(), all.get<std::uint32_t>()};
}

std::string name_of_file(const Json& row) {
    const std::string name = row.value("name", row.at("file").get<std::string>());
    const std::string mark = FrameIndex::of_row(row).mark();
    return name.ends_with(mark) ? name.substr(0, name.size() - mark.size()) : name;
}

std::string start_of(const fs::path& file) {
    std::string start(132, '\xAA');
    // Reading a pipe could wait for ever.
    if (std::error_code ignored; fs::is_regular_file(file, ignored))
        std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    return start;
}

bool starts_as_dicom(std::string_view start) {
    // Without the preamble, an element of group 2 or 8 comes first, and then its type's two letters or its length.
    const auto is_capital = [&](std::size_t at) { return start[at] >= 'A' && start[at] <= 'Z'; };
    const bool has_element =
        (start[0] == 2 || start[0] == 8) && start[1] == 0 && start[2] >= 0 && start[2] < 0x20 && start[3] == 0;
    const bool has_length = start[4] != 0 && start[4] % 2 == 0 && start[5] == 0 && start[6] == 0 && start[7] == 0;
    return start.ends_with("DICM") || (has_element && ((is_capital(4) && is_capital(5)) || has_length));
}

bool may_hold_frames(const fs::path& file) {
    const std::string start = start_of(file);
    return start.starts_with("II") || start.starts_with("MM") || starts_as_dicom(start);
}

std::uint32_t count_frames(const fs::path& file) try {
    return may_hold_frames(file) ? immortal<OpenImages>().open(file, 0)->count() : 1;
} catch (const Exception&) {
    return 1;
}

Picture decode_frame(const fs::path& file, FrameIndex frame, std::uint32_t flags) {
    if (frame.count == 1 || !may_hold_frames(file)) return Picture(path_text(file), flags);
    const std::shared_ptr<const ImageFile> image = immortal<OpenImages>().open(file, flags);
    if (image->count() == 1 || image->count() == frame.count)
        return image->decode(std::min(frame.index, image->count() - 1));
    throw Exception(SCONCE_ERROR_IMAGE,
                    cat(path_text(file), " has ", image->count(), " frames, but its image has ", frame.count).c_str());
}

}  // namespace sconce::cli
