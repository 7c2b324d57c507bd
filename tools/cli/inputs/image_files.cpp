#include "inputs/image_files.hpp"

#include <set>

#include "base/text.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"

namespace sconce::cli {
namespace {

bool starts_like_an_image(const fs::path& file) {
    using namespace std::string_view_literals;
    const std::string start = start_of(file);
    for (const std::string_view mark :
         {"\x89PNG"sv, "\xFF\xD8\xFF"sv, "II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv, "GIF87a"sv, "GIF89a"sv}) {
        if (start.starts_with(mark)) return true;
    }
    // Text may start with these letters too, so what follows them must also fit.
    const bool bmp = start.starts_with("BM") && start.substr(15, 3) == "\0\0\0"sv;
    const bool pnm = start[0] == 'P' && start[1] >= '1' && start[1] <= '6' && start.find_first_of(" \r\n", 2) == 2 &&
                     start.find_first_of("#0123456789", 2) == start.find_first_not_of(" \r\n", 2);
    const bool webp = start.starts_with("RIFF") && start.substr(8, 4) == "WEBP";
    return bmp || pnm || webp || starts_as_dicom(start);
}

}  // namespace

bool is_an_image(const fs::path& file) {
    static const std::set<std::string> endings{".png", ".jpg",  ".jpeg", ".jpe", ".jfif",  ".bmp", ".dib",
                                               ".tif", ".tiff", ".pbm",  ".pgm", ".ppm",   ".pnm", ".webp",
                                               ".btf", ".tf8",  ".gif",  ".dcm", ".dicom", ".ima"};
    // macOS leaves a "._" file of metadata beside each file that it copies. A DICOMDIR is a disc's index.
    const std::string name = path_text(file.filename());
    if (name.starts_with("._") || lower_case(name) == "dicomdir") return false;
    return endings.contains(lower_case(path_text(file.extension()))) || starts_like_an_image(file);
}

}  // namespace sconce::cli
