#include "results/masks.hpp"

#include <cmath>

#include "files/npy.hpp"
#include "files/paths.hpp"
#include "results/mask_image.hpp"

namespace sconce::cli {
namespace {

std::vector<double> read_map(const RunResults& run, const Row& row, const std::string& relative) {
    NpyArray map = read_npy(run.folder / to_path(relative));
    if (std::ssize(map.values) != std::int64_t{row.width} * row.height)
        throw std::runtime_error(relative + " is not of its image's size");
    return std::move(map.values);
}

}  // namespace

void check_size(const ClassMask& mask, const fs::path& file, const Row& row) {
    if (!row.ran() || (mask.width == row.width && mask.height == row.height)) return;
    throw std::runtime_error(path_text(file) + " is " + std::to_string(mask.width) + " x " +
                             std::to_string(mask.height) + ", but " + row.name + " is " + std::to_string(row.width) +
                             " x " + std::to_string(row.height) + ". A mask must have its image's size");
}

ClassMask read_result_mask(const RunResults& run, const Row& row, const std::string& relative) {
    if (relative.ends_with(".npy")) {
        ClassMask mask{row.width, row.height};
        for (const double id : read_map(run, row, relative))
            mask.ids.push_back(static_cast<std::uint16_t>(std::lrint(id)));
        return mask;
    }
    const fs::path file = run.folder / to_path(relative);
    const MaskImage image = decode_mask(file);
    ClassMask mask{image.width, image.height, {image.values.begin(), image.values.end()}};
    check_size(mask, file, row);
    return mask;
}

std::vector<double> read_heat_map(const RunResults& run, const Row& row) { return read_map(run, row, row.heat_map); }

PairCounts count_pairs(const ClassMask& first, const ClassMask& second) {
    PairCounts counts;
    const std::size_t size = first.ids.size();
    for (std::size_t begin = 0, end = 0; begin < size; begin = end) {
        while (end < size && first.ids[end] == first.ids[begin] && second.ids[end] == second.ids[begin]) ++end;
        counts[{first.ids[begin], second.ids[begin]}] += end - begin;
    }
    return counts;
}

}  // namespace sconce::cli
