#include "metrics/surface_distance.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace sconce::cli {
namespace {

/// Row by row, and from the left.
using Edge = std::vector<Corner>;

std::map<int, Edge> edges_of(const ClassMask& mask, int background) {
    std::map<int, Edge> edges;
    const std::uint16_t* id = mask.ids.data();
    for (int y = 0; y < mask.height; ++y) {
        for (int x = 0; x < mask.width; ++x, ++id) {
            if (*id == background || *id == ignored_pixel) continue;
            const bool is_at_border = x == 0 || y == 0 || x + 1 == mask.width || y + 1 == mask.height;
            if (is_at_border || id[-1] != *id || id[1] != *id || id[-mask.width] != *id || id[mask.width] != *id)
                edges[*id].push_back({x, y});
        }
    }
    return edges;
}

/// For one row of `from` at a time, each column of `to` gives a parabola through its nearest pixel. Their lower
/// envelope is the squared distance (Felzenszwalb and Huttenlocher). The result is sorted.
std::vector<double> distances(const Edge& from, const Edge& to, PixelSize pixel) {
    struct Column {
        std::vector<int> rows;
        std::size_t nearest = 0;
    };
    struct Parabola {
        double x, height, start;
    };
    std::map<int, Column> columns;
    for (const Corner& point : to) columns[point.x].rows.push_back(point.y);

    std::vector<double> found;
    std::vector<Parabola> envelope;
    for (auto point = from.begin(); point != from.end();) {
        const int y = point->y;
        envelope.clear();
        for (auto& [x, column] : columns) {
            const auto gap = [&rows = column.rows, y](std::size_t i) { return std::abs(rows[i] - y); };
            while (column.nearest + 1 < column.rows.size() && gap(column.nearest + 1) <= gap(column.nearest))
                ++column.nearest;
            const double down = gap(column.nearest) * pixel.y;
            Parabola next{x * pixel.x, down * down, -std::numeric_limits<double>::infinity()};
            for (; !envelope.empty(); envelope.pop_back()) {
                const Parabola& last = envelope.back();
                next.start = (next.x + last.x + (next.height - last.height) / (next.x - last.x)) / 2;
                if (next.start > last.start) break;
            }
            envelope.push_back(next);
        }
        for (std::size_t lowest = 0; point != from.end() && point->y == y; ++point) {
            const double x = point->x * pixel.x;
            while (lowest + 1 < envelope.size() && envelope[lowest + 1].start <= x) ++lowest;
            found.push_back(std::sqrt((x - envelope[lowest].x) * (x - envelope[lowest].x) + envelope[lowest].height));
        }
    }
    std::ranges::sort(found);
    return found;
}

double percentile95(const std::vector<double>& sorted) {
    const double place = 0.95 * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

}  // namespace

std::map<int, SurfaceDistance> surface_distances(const ClassMask& truth, const ClassMask& found, int background,
                                                 PixelSize pixel) {
    const std::map<int, Edge> theirs = edges_of(found, background);
    std::map<int, SurfaceDistance> all;
    for (const auto& [id, edge] : edges_of(truth, background)) {
        if (!theirs.contains(id)) continue;
        const std::vector<double> there = distances(edge, theirs.at(id), pixel);
        const std::vector<double> back = distances(theirs.at(id), edge, pixel);
        const double sum = std::accumulate(there.begin(), there.end(), std::accumulate(back.begin(), back.end(), 0.0));
        all[id] = {std::max(there.back(), back.back()), std::max(percentile95(there), percentile95(back)),
                   sum / static_cast<double>(there.size() + back.size())};
    }
    return all;
}

}  // namespace sconce::cli
