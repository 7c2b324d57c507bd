#include "inputs/path_list.hpp"

#include <array>
#include <cstring>
#include <fstream>
#include <iostream>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "files/paths.hpp"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

namespace sconce::cli {
namespace {

std::string read_all(const std::string& source) {
    std::ifstream file;
    if (source != "-") file.open(to_path(source), std::ios::binary);
#ifdef _WIN32
    if (source == "-") _setmode(0, _O_BINARY);
#endif
    std::istream& stream = source == "-" ? std::cin : file;
    std::string bytes;
    for (std::array<char, 65536> piece{}; stream;)
        bytes.append(piece.data(), static_cast<std::size_t>(stream.read(piece.data(), std::ssize(piece)).gcount()));
    if (!stream.eof()) throw std::runtime_error("cannot read the list " + source + ": " + std::strerror(errno));
    return bytes;
}

/// Editors leave blanks, and Explorer's "Copy as path" adds quotes. A file that is really so named wins.
std::string tidied(std::string_view line) {
    std::string_view bare = trim(line);
    if (bare.size() > 2 && bare.starts_with('"') && bare.ends_with('"')) bare = bare.substr(1, bare.size() - 2);
    std::error_code ignored;
    return std::string(bare == line || fs::exists(to_path(std::string(line)), ignored) ? line : bare);
}

}  // namespace

void read_path_list(const std::string& source, const std::function<void(const std::string&)>& take) try {
    const std::string text = decode_text(read_all(source), UINT64_MAX);
    const std::string_view nul("\0", 1);
    const std::string_view ends = text.find(nul) == std::string::npos ? "\r\n" : nul;
    if (ends == nul && !text.ends_with(nul)) {
        throw std::runtime_error("the list " + source +
                                 " is not text. Give one path on each line, in UTF-8 or in UTF-16 with its mark");
    }
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find_first_of(ends, start), text.size());
        const std::string_view line = std::string_view(text).substr(start, end - start);
        if (!trim(line).empty()) take(tidied(line));
    }
} catch (const Error& error) {
    throw std::runtime_error("cannot read the list " + source + ": " + error.what() + ". Save it as UTF-8");
}

}  // namespace sconce::cli
