#include "masks.hpp"

#include <cmath>

#include "../console_text.hpp"
#include "mask_image.hpp"
#include "tensors.hpp"

namespace sconce::cli::review {
namespace {

std::vector<double> read_map(const Run& run, const Row& row, const std::string& relative) {
    Tensor map = read_tensor(run.folder / to_path(relative));
    if (std::ssize(map.values) != std::int64_t{row.width} * row.height)
        throw std::runtime_error(relative + " is not of its image's size");
    return std::move(map.values);
}

}  // namespace

void check_size(const Mask& mask, const fs::path& file, const Row& row) {
    if (!row.ran() || (mask.width == row.width && mask.height == row.height)) return;
    throw std::runtime_error(to_utf8(file) + " is " + std::to_string(mask.width) + " x " + std::to_string(mask.height) +
                             ", but " + row.name + " is " + std::to_string(row.width) + " x " +
                             std::to_string(row.height) + ". A mask must have its image's size");
}

Mask read_result_mask(const Run& run, const Row& row, const std::string& relative) {
    if (relative.ends_with(".npy")) {
        Mask mask{row.width, row.height};
        for (const double id : read_map(run, row, relative))
            mask.ids.push_back(static_cast<std::uint16_t>(std::lrint(id)));
        return mask;
    }
    const fs::path file = run.folder / to_path(relative);
    const MaskImage image = decode_mask(file);
    Mask mask{image.width, image.height, {image.values.begin(), image.values.end()}};
    check_size(mask, file, row);
    return mask;
}

std::vector<double> read_heat_map(const Run& run, const Row& row) { return read_map(run, row, row.heat_map); }

Counts count_pairs(const Mask& first, const Mask& second) {
    Counts counts;
    const std::size_t size = first.ids.size();
    for (std::size_t begin = 0, end = 0; begin < size; begin = end) {
        while (end < size && first.ids[end] == first.ids[begin] && second.ids[end] == second.ids[begin]) ++end;
        counts[{first.ids[begin], second.ids[begin]}] += end - begin;
    }
    return counts;
}

}  // namespace sconce::cli::review
