// The images of good parts, and what learning finds out about each.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sconce::learn {

/// Fewer give no threshold that means anything.
constexpr std::size_t least_samples = 10;

struct GoodImage {
    enum class Status { learned, duplicate, unreadable, suspect };

    std::filesystem::path path;
    std::string name;
    Status status = Status::learned;
    std::string note;  ///< Why it is left out.

    std::vector<float> mean;    ///< Of its patches.
    float spread = 0;           ///< The root mean square of its patches' distances from that.
    std::vector<float> sketch;  ///< What lies where in it.

    std::size_t fold = 0;  ///< The samples of one fold are held out together.
    float score = 0;       ///< Its highest distance while it was held out.

    /// Its distances while it was held out, at no more than `thumbnail_side` in each direction.
    static constexpr int thumbnail_side = 192;
    std::vector<float> heat;
    int heat_width = 0;

    bool is_learned() const { return status == Status::learned; }
    void leave_out(Status why, std::string reason);
};

using GoodImages = std::vector<GoodImage>;

/// The image files that lie directly in the folder, in the order of their names.
GoodImages find_samples(const std::string& folder);

std::vector<GoodImage*> learned_samples(GoodImages& samples);

/// Fails unless enough of them are left.
void check_count(const GoodImages& samples, const std::string& folder);

/// "a, b, c and 4 more".
std::string some_names(std::vector<std::string> names);

}  // namespace sconce::learn
