#include "learn/samples.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "execute/host_link.hpp"
#include "os/file.hpp"
#include "os/path.hpp"

namespace sconce::learn {
namespace {

constexpr std::size_t most_samples = 2000;

/// DICOM files often have no extension, or a number in its place.
bool is_named_like_an_image(const std::filesystem::path& file) {
    static const std::set<std::string> extensions{".png", ".jpg", ".jpeg", ".jpe",  ".jfif", ".bmp",
                                                  ".dib", ".tif", ".tiff", ".webp", ".pgm",  ".ppm",
                                                  ".pbm", ".pnm", ".gif",  ".dcm",  ".dicom"};
    const std::string extension = lower_case(os::to_utf8(file.extension()));
    return extensions.contains(extension) || extension.find_first_not_of(".0123456789") == std::string::npos;
}

}  // namespace

void GoodImage::leave_out(Status why, std::string reason) {
    status = why;
    note = std::move(reason);
    front::log(SCONCE_LOG_WARNING, cat(name, " is left out: ", note));
}

GoodImages find_samples(const std::string& folder) {
    const std::filesystem::path top = os::to_path(folder);
    std::error_code ignored;
    if (!std::filesystem::is_directory(top, ignored))
        fail(SCONCE_ERROR_FILE, folder, " is not a folder. Name the folder that holds the images of good parts");
    GoodImages samples;
    std::vector<std::string> folders;
    os::list_folder(top, [&](const std::filesystem::path& entry) {
        const std::string name = os::to_utf8(entry);
        if (name.starts_with('.')) return;
        if (std::filesystem::is_directory(top / entry, ignored)) {
            folders.push_back(name);
        } else if (is_named_like_an_image(entry)) {
            samples.push_back({.path = top / entry, .name = name});
        }
    });
    std::ranges::sort(samples, {}, &GoodImage::name);
    std::ranges::sort(folders);
    // A data set keeps its defective parts in folders beside the good ones.
    if (!folders.empty() && samples.empty()) {
        fail(SCONCE_ERROR_ARGUMENT, folder, " holds no images, but it holds the folders ", some_names(folders),
             ". Name the one with the good parts");
    }
    if (!folders.empty())
        front::log(SCONCE_LOG_WARNING, cat("the folders inside ", folder, " are not read: ", some_names(folders)));
    if (samples.size() > most_samples) {
        fail(SCONCE_ERROR_ARGUMENT, folder, " holds ", samples.size(), " images, above the limit of ", most_samples,
             ". Choose a few hundred that show all the ways in which good parts differ");
    }
    check_count(samples, folder);
    return samples;
}

std::vector<GoodImage*> learned_samples(GoodImages& samples) {
    std::vector<GoodImage*> learned;
    for (GoodImage& sample : samples) {
        if (sample.is_learned()) learned.push_back(&sample);
    }
    return learned;
}

void check_count(const GoodImages& samples, const std::string& folder) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(samples, &GoodImage::is_learned));
    if (count >= least_samples) return;
    const auto first = std::ranges::find_if_not(samples, &GoodImage::is_learned);
    fail(SCONCE_ERROR_ARGUMENT, "too few images: ", folder, " holds ", count,
         " that can be used, and learning needs at least ", least_samples,
         " different good parts. Twenty or more give a better threshold",
         first == samples.end() ? ""
                                : cat(". Of its ", samples.size(), " files, ", samples.size() - count,
                                      " are left out, such as ", first->name, ": ", first->note));
}

std::string some_names(std::vector<std::string> names) {
    constexpr std::size_t most = 5;
    const std::size_t count = names.size();
    names.resize(std::min(count, most));
    return count > most ? cat(join(names), " and ", count - most, " more") : join(names);
}

}  // namespace sconce::learn
