#include "files.hpp"

#include <cstring>
#include <random>
#include <sstream>

#include "../batch/files.hpp"
#include "../batch/text_file.hpp"
#include "../console_text.hpp"

namespace sconce::cli::review {

namespace fs = std::filesystem;

std::ifstream open_file(const fs::path& path) {
    std::ifstream stream(path, std::ios::binary);
    if (!stream) throw std::runtime_error("cannot read " + to_utf8(path) + ": " + std::strerror(errno));
    return stream;
}

std::string read_file(const fs::path& path) {
    std::ostringstream bytes;
    bytes << open_file(path).rdbuf();
    return std::move(bytes).str();
}

std::vector<std::string> read_text_lines(const fs::path& path) try {
    const std::string text = as_utf8(read_file(path));
    std::vector<std::string> lines;
    for (std::size_t start = 0, end = 0; start < text.size();
         start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1)) {
        end = std::min(text.find_first_of("\r\n", start), text.size());
        lines.push_back(text.substr(start, end - start));
    }
    return lines;
} catch (const std::system_error&) {
    throw std::runtime_error(to_utf8(path) + " starts as UTF-16, but is not. Save it as UTF-8");
}

void write_file(const fs::path& path, std::string_view bytes) {
    make_folders_durably(path.parent_path());
    write_whole_file(path, bytes);
}

ScratchFolder::ScratchFolder() {
    std::random_device random;
    do {
        path_ = fs::temp_directory_path() / ("sconce-" + std::to_string(random()));
    } while (!fs::create_directory(path_));
    std::error_code ignored;
    fs::permissions(path_, fs::perms::owner_all, ignored);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

}  // namespace sconce::cli::review
