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
    if (row.width == 0 || (mask.width == row.width && mask.height == row.height)) return;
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

std::vector<std::pair<int, PixelRuns>> connected_regions(const ClassMask& mask, int background) {
    struct ColumnRun {
        int id;
        std::uint64_t begin, end;
        std::size_t root;
    };
    std::vector<ColumnRun> pieces;
    const auto root_of = [&](std::size_t piece) {
        while (pieces[piece].root != piece) piece = pieces[piece].root = pieces[pieces[piece].root].root;
        return piece;
    };
    const auto height = static_cast<std::uint64_t>(mask.height);
    const auto width = static_cast<std::uint64_t>(mask.width);
    for (std::uint64_t x = 0, left = 0; x < width; ++x) {
        const std::size_t first = pieces.size();
        for (std::uint64_t y = 0, end = 0; y < height; y = end) {
            const int id = mask.ids[y * width + x];
            while (end < height && mask.ids[end * width + x] == id) ++end;
            if (id == background || id == ignored_pixel) continue;
            const std::size_t own = pieces.size();
            pieces.push_back({id, x * height + y, x * height + end, own});
            while (left < first && pieces[left].end + height < pieces[own].begin) ++left;
            for (std::size_t other = left; other < first && pieces[other].begin + height <= pieces[own].end; ++other) {
                if (pieces[other].id == id) pieces[root_of(other)].root = root_of(own);
            }
        }
        left = first;
    }

    std::vector<std::pair<int, PixelRuns>> regions;
    std::vector<std::size_t> places(pieces.size(), SIZE_MAX);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        std::size_t& place = places[root_of(i)];
        if (place == SIZE_MAX) {
            place = regions.size();
            regions.emplace_back(pieces[i].id, PixelRuns{mask.height});
        }
        regions[place].second.add({pieces[i].begin, pieces[i].end});
    }
    return regions;
}

PixelRuns runs_of(const ClassMask& mask) {
    // Most of a box's mask is empty, and rows are much quicker to search than columns.
    const auto is_set = [](std::uint16_t id) { return id != 0; };
    const auto width = static_cast<std::uint64_t>(mask.width);
    const auto top = static_cast<std::uint64_t>(std::ranges::find_if(mask.ids, is_set) - mask.ids.begin()) / width;
    const auto end =
        static_cast<std::uint64_t>(mask.ids.rend() - std::find_if(mask.ids.rbegin(), mask.ids.rend(), is_set));
    PixelRuns runs{mask.height};
    for (std::uint64_t x = 0; x < width; ++x) {
        for (std::uint64_t y = top; y * width + x < end; ++y) {
            if (mask.ids[y * width + x] != 0) runs.add({x * mask.height + y, x * mask.height + y + 1});
        }
    }
    return runs;
}

void ClassMask::paint(const PixelRuns& runs, int id) {
    runs.for_each(width,
                  [&](std::uint64_t pixel, std::uint64_t /*place*/) { ids[pixel] = static_cast<std::uint16_t>(id); });
}

}  // namespace sconce::cli
