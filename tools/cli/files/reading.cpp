#include "files/reading.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/encoding.hpp"
#include "files/paths.hpp"

namespace sconce::cli {

std::string read_text_file(const fs::path& path) {
    const std::string bytes = read_file(path);
    try {
        return decode_text(bytes, UINT64_MAX);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(path_text(path) + ": " + error.what() + ". Save it as UTF-8");
    }
}

std::vector<std::string> read_text_lines(const fs::path& path) {
    const std::string text = read_text_file(path);
    std::vector<std::string> lines;
    for (std::size_t start = 0, end = 0; start < text.size();
         start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1)) {
        end = std::min(text.find_first_of("\r\n", start), text.size());
        lines.push_back(text.substr(start, end - start));
    }
    return lines;
}

}  // namespace sconce::cli
