#include "files/file_version.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>

#include "base/text.hpp"
#include "console/json.hpp"
#include "files/fingerprint.hpp"
#include "files/paths.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/stat.h>
#endif

namespace sconce::cli {
namespace {

/// Takes eight bytes at a step, so that it costs little beside decoding. Only the last piece may end within a step.
std::uint64_t mixed(std::uint64_t hash, std::string_view piece) {
    const auto step = [&](std::uint64_t word) {
        hash = std::rotl((hash ^ word) * 0x9E3779B97F4A7C15, 29) * 0xC2B2AE3D27D4EB4F + 1;
    };
    for (std::uint64_t word = 0; piece.size() >= sizeof word; piece.remove_prefix(sizeof word)) {
        std::memcpy(&word, piece.data(), sizeof word);
        step(word);
    }
    for (const unsigned char byte : piece) step(byte);
    return hash;
}

}  // namespace

// A writer can set the time of modification back, but not the time of change.
std::uint64_t stamp_of(const fs::path& file) {
#ifdef _WIN32
    HANDLE handle =
        CreateFileW(file.c_str(), FILE_READ_ATTRIBUTES, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                    OPEN_EXISTING, 0, nullptr);
    if (handle == INVALID_HANDLE_VALUE) return 0;
    LARGE_INTEGER size{};
    FILE_BASIC_INFO times{};
    const bool is_known = GetFileSizeEx(handle, &size) != 0 &&
                          GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times) != 0;
    CloseHandle(handle);
    if (!is_known) return 0;
    const std::array<std::int64_t, 3> facts{size.QuadPart, times.LastWriteTime.QuadPart, times.ChangeTime.QuadPart};
#else
    struct stat status {};
    if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
    const std::array<std::int64_t, 5> facts{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                            status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
#endif
    return fingerprint({reinterpret_cast<const char*>(facts.data()), sizeof facts});
}

std::uint64_t digest_of_bytes(std::string_view bytes) { return mixed(1, bytes); }

std::uint64_t digest_of_file(const fs::path& file) {
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return 0;  // reading a pipe could wait for ever
    std::ifstream stream(file, std::ios::binary);
    std::uint64_t hash = digest_of_bytes("");
    for (std::string piece(1 << 16, '\0'); stream.read(piece.data(), std::ssize(piece)).gcount() > 0;)
        hash = mixed(hash, {piece.data(), static_cast<std::size_t>(stream.gcount())});
    return stream.eof() ? hash : 0;
}

FileVersion FileVersion::of_row(const Json& row) {
    FileVersion version;
    const auto field = row.find("file_version");
    if (field == row.end() || !field->is_string()) return version;
    const auto& text = field->get_ref<const std::string&>();
    if (text.size() != 33) return version;
    std::from_chars(text.data(), &text[16], version.stamp, 16);
    std::from_chars(&text[17], text.data() + text.size(), version.digest, 16);
    return version;
}

void FileVersion::add_to(Json& row) const { row["file_version"] = hexadecimal(stamp) + '-' + hexadecimal(digest); }

bool FileVersion::differs_from(const fs::path& file) const {
    if (const std::uint64_t now = stamp_of(file); now == 0 || now == stamp) return false;
    const std::uint64_t content = digest_of_file(file);
    return content != 0 && content != digest;
}

std::string without_copy_mark(const std::string& name, const std::string& file) {
    const std::size_t mark = name.find_last_not_of("0123456789");
    const auto count_marks = [](const std::string& path) {
        return std::count(path.begin() + static_cast<std::ptrdiff_t>(path.rfind('/') + 1), path.end(), '~');
    };
    const bool is_a_copy = mark != std::string::npos && name[mark] == '~' && count_marks(name) > count_marks(file);
    return is_a_copy ? name.substr(0, mark) : name;
}

}  // namespace sconce::cli
