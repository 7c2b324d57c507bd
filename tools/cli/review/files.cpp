#include "files.hpp"

#include <cstring>
#include <random>
#include <sstream>

#include "console_text.hpp"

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

void write_file(const fs::path& path, std::string_view bytes) {
    const fs::path draft = fs::path(path) += ".part";
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    std::ofstream stream(draft, std::ios::binary);
    stream << bytes;
    stream.close();
    if (stream) {
        fs::rename(draft, path, error);
        if (!error) return;
    }
    const std::string cause = stream ? error.message() : std::strerror(errno);
    fs::remove(draft, error);
    throw std::runtime_error("cannot write " + to_utf8(path) + ": " + cause);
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
