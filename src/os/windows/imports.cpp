// Windows says only that "a module could not be found". This reads import tables to say which.
#include <algorithm>
#include <fstream>
#include <optional>
#include <set>

#include "base/text.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "os/windows/win32.hpp"

namespace sconce::os {
namespace {

namespace fs = std::filesystem;

/// Reads only the few places that it needs, since one of these files may hold a gigabyte.
class PeFile {
public:
    explicit PeFile(const fs::path& path) : file_(path, std::ios::binary) {}

    bool is_open() const { return file_.is_open(); }

    /// Nothing unless it is a whole 64-bit image. DLLs that it loads only on demand are left out.
    std::optional<std::vector<std::string>> imports() {
        const auto start = read<IMAGE_DOS_HEADER>(0);
        const auto headers = read<IMAGE_NT_HEADERS64>(static_cast<DWORD>(start.e_lfanew));
        if (start.e_magic != IMAGE_DOS_SIGNATURE || headers.Signature != IMAGE_NT_SIGNATURE ||
            headers.FileHeader.Machine != IMAGE_FILE_MACHINE_AMD64)
            return std::nullopt;
        const std::uint64_t table = static_cast<DWORD>(start.e_lfanew) + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) +
                                    headers.FileHeader.SizeOfOptionalHeader;
        for (std::size_t i = 0; i < headers.FileHeader.NumberOfSections && file_; ++i) {
            const auto& section =
                sections_.emplace_back(read<IMAGE_SECTION_HEADER>(table + i * sizeof(IMAGE_SECTION_HEADER)));
            if (section.SizeOfRawData > 0)
                read<char>(std::uint64_t{section.PointerToRawData} + section.SizeOfRawData - 1);
        }
        std::vector<std::string> names;
        const DWORD first = headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
        for (DWORD at = first; first != 0 && file_ && names.size() < most_imports;
             at += sizeof(IMAGE_IMPORT_DESCRIPTOR)) {
            const DWORD name = read<IMAGE_IMPORT_DESCRIPTOR>(place_of(at)).Name;
            if (name == 0) break;
            std::array<char, MAX_PATH> text{};
            file_.seekg(static_cast<std::streamoff>(place_of(name))).getline(text.data(), text.size(), '\0');
            names.emplace_back(text.data());
        }
        return file_ ? std::optional(names) : std::nullopt;
    }

private:
    static constexpr std::size_t most_imports = 4096;

    template <class T>
    T read(std::uint64_t place) {
        T value{};
        file_.seekg(static_cast<std::streamoff>(place)).read(reinterpret_cast<char*>(&value), sizeof value);
        return value;
    }

    std::uint64_t place_of(DWORD address) {
        for (const IMAGE_SECTION_HEADER& section : sections_) {
            if (address - section.VirtualAddress < section.SizeOfRawData)
                return std::uint64_t{section.PointerToRawData} + (address - section.VirtualAddress);
        }
        file_.setstate(std::ios::failbit);
        return 0;
    }

    std::ifstream file_;
    std::vector<IMAGE_SECTION_HEADER> sections_;
};

bool is_plain_name(const std::string& name) {
    const auto is_odd = [](char letter) { return letter < ' ' || letter == '\\' || letter == '/' || letter == ':'; };
    return !name.empty() && std::none_of(name.begin(), name.end(), is_odd);
}

}  // namespace

std::vector<std::string> unmet_needs(const std::vector<fs::path>& binaries) {
    std::vector<std::string> problems;
    std::vector<fs::path> due = binaries;
    std::set<std::string> seen;
    for (const fs::path& binary : binaries) seen.insert(lower_case(to_utf8(binary.filename())));
    for (std::size_t i = 0; i < due.size(); ++i) {
        const fs::path binary = due[i];
        std::error_code ignored;
        PeFile file(binary);
        if (!file.is_open()) {
            problems.push_back(to_utf8(binary) + (fs::exists(binary, ignored) ? " cannot be read" : " is missing"));
            continue;
        }
        const auto imports = file.imports();
        if (!imports) {
            problems.push_back(to_utf8(binary) + " is damaged, or is not for 64-bit Windows");
            continue;
        }
        for (const std::string& import : *imports) {
            // An API set is a name that the system resolves without any file.
            const std::string name = lower_case(import);
            if (!is_plain_name(name) || name.starts_with("api-ms-") || name.starts_with("ext-ms-") ||
                !seen.insert(name).second)
                continue;
            if (fs::exists(binary.parent_path() / import, ignored)) {
                due.push_back(binary.parent_path() / import);
            } else if (!fs::exists(system_folder() / import, ignored)) {
                problems.push_back(cat(import, ", which ", to_utf8(binary.filename()), " needs, is not in ",
                                       to_utf8(binary.parent_path())));
            }
        }
    }
    return problems;
}

}  // namespace sconce::os
