#include "task/map_geometry.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

constexpr float ground_level = 64, spot_level = 224;

float ground(std::int64_t /*x*/, std::int64_t /*y*/, std::int64_t /*channel*/) { return ground_level; }

/// One axis of the input, and of the map.
struct MapAxisSize {
    std::size_t place;  ///< In a map's shape.
    std::int64_t pixels, cells;

    /// The pixels that a map of this stride leaves out. Rounding alone loses up to two cells.
    std::int64_t trim(std::int64_t stride) const {
        const std::int64_t rest = pixels - cells * stride;
        return rest >= 2 * stride ? rest : 0;
    }

    /// Whether some stride explains the map's size.
    bool may_be_covered() const {
        const std::int64_t stride = (pixels + cells / 2) / cells;
        return std::abs(pixels - cells * stride) < 2 * stride;
    }

    /// Two spots lie this far apart, around the middle, where any network answers.
    std::int64_t distance() const {
        return static_cast<std::int64_t>(
            std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>({cells / 2, pixels / 4, 1}))));
    }

    bool in_spot(std::int64_t pixel, int spot) const {
        const std::int64_t side = std::max<std::int64_t>(distance() / 4, 1);
        const std::int64_t start = (pixels - distance() - side) / 2 + spot * distance();
        return pixel >= start && pixel < start + side;
    }
};

/// An input of twice the size adds as many cells as it has strides.
std::optional<std::int64_t> trim_by_size(const Prober& prober, const MapOf& map_of, const MapAxisSize& axis) {
    const bool across = axis.place == 3;
    const Tensors larger = prober.run(ground, prober.width * (across ? 2 : 1), prober.height * (across ? 1 : 2));
    std::int64_t added = 0;
    try {
        added = larger.empty() ? 0 : map_of(larger).shape[axis.place] - axis.cells;
    } catch (const Error&) {
        // A trace with its size built in may give anything for another.
    }
    if (added <= 0) return std::nullopt;
    if (added - axis.cells < 2) return 0;
    return axis.trim(std::max<std::int64_t>((axis.pixels + added / 2) / added, 1));
}

/// Where a spot changes the map most.
struct SpotResponse {
    float strength = 0;
    std::array<std::int64_t, 4> cell{};  ///< By the axis's place.
};

/// For a network that takes one size alone. A spot that moves by a stride moves its response by a cell.
class Spots {
public:
    Spots(const Prober& prober, const MapOf& map_of, const MapAxisSize& x, const MapAxisSize& y) {
        const auto map_for = [&](const Prober::PixelLevels& levels) {
            const Tensors outputs = prober.run(levels, x.pixels, y.pixels);
            return outputs.empty() ? std::vector<float>() : prober.read(map_of(outputs));
        };
        const std::vector<float> plain = map_for(ground);
        for (int spot = 0; spot < 2; ++spot) {
            std::vector<float> changes = map_for([&](auto column, auto row, auto /*channel*/) {
                return x.in_spot(column, spot) && y.in_spot(row, spot) ? spot_level : ground_level;
            });
            if (changes.empty() || changes.size() != plain.size()) return;
            std::transform(changes.begin(), changes.end(), plain.begin(), changes.begin(),
                           [](float a, float b) { return std::isfinite(a - b) ? std::abs(a - b) : 0; });
            const float strength = *std::max_element(changes.begin(), changes.end());
            const std::int64_t at =
                std::find_if(changes.begin(), changes.end(), [&](float change) { return change >= strength * 0.99F; }) -
                changes.begin();
            responses_.at(static_cast<std::size_t>(spot)) = {strength, {0, 0, at / x.cells % y.cells, at % x.cells}};
        }
    }

    std::int64_t trim(const MapAxisSize& axis) const {
        const auto& [first, second] = responses_;
        if (first.strength == 0 || second.strength == 0) return 0;
        const std::int64_t moved = second.cell.at(axis.place) - first.cell.at(axis.place);
        const bool is_the_same = std::abs(first.strength - second.strength) <= 0.01F * first.strength;
        if (is_the_same && moved > 0 && axis.distance() % moved == 0) return axis.trim(axis.distance() / moved);
        const bool is_stretched = std::abs(moved * axis.pixels - axis.distance() * axis.cells) <= axis.pixels;
        if (is_stretched || axis.may_be_covered()) return 0;
        fail(SCONCE_ERROR_RECIPE, "the network's map has ", axis.cells, " cells for ", axis.pixels,
             " pixels, and no trial shows where they lie. If they cover the whole input, ", add_line(R"("margin": 0)"),
             ". If the network has no padding, give the pixels that it loses on each side instead");
    }

private:
    std::array<SpotResponse, 2> responses_;
};

}  // namespace

bool has_channels_last(const Recipe& recipe, const Prober& prober, std::size_t index) {
    const Tensor& output = prober.first[index];
    const std::size_t rank = output.shape.size();
    if (rank < 3 || rank > 4 || (rank == 3 && output.shape[0] == 1)) return false;
    const std::int64_t a = output.shape[rank - 3];
    const std::int64_t b = output.shape[rank - 2];
    const std::int64_t c = output.shape[rank - 1];
    const auto has_the_inputs_form = [&](std::int64_t rows, std::int64_t columns) {
        return prober.width > 0 &&
               std::abs(rows * prober.width - columns * prober.height) < std::max(prober.width, prober.height);
    };
    const bool may_be_last = a > 1 && has_the_inputs_form(a, b);
    if (a <= c && !may_be_last) return false;
    if (may_be_last != has_the_inputs_form(b, c)) return may_be_last;

    const Tensors taller = prober.width > 0 ? prober.run(ground, prober.width, 2 * prober.height) : Tensors();
    if (!taller.empty()) {
        const Shape& grown = taller[index].shape;
        if (grown[rank - 1] == c && (grown[rank - 3] != a) != (grown[rank - 2] != b)) return grown[rank - 3] != a;
    }
    const auto has_the_labels = [&](std::int64_t channels) {
        return channels == std::ssize(recipe.labels) || (channels == 1 && recipe.labels.size() == 2);
    };
    if (has_the_labels(a) != has_the_labels(c)) return has_the_labels(c);
    fail(SCONCE_ERROR_RECIPE, "nothing shows which axis of the network's ", output_text(output),
         " holds the classes. If it is the last, ", add_line(R"("channels_last": true)"),
         ", and otherwise the same with false");
}

void settle_margins(Recipe& recipe, const Prober& prober, const MapOf& map_of) {
    if (recipe.output.margins || !recipe.input) return;
    const Shape shape = map_of(prober.first).shape;
    const MapAxisSize x{3, prober.width, shape[3]};
    const MapAxisSize y{2, prober.height, shape[2]};
    std::optional<Spots> spots;
    const auto trim_of = [&](const MapAxisSize& axis) {
        if (axis.trim(1) == 0) return 0;
        if (const auto trim = !prober.keeps_state && !spots ? trim_by_size(prober, map_of, axis) : std::nullopt)
            return static_cast<int>(*trim);
        if (!spots) spots.emplace(prober, map_of, x, y);
        return static_cast<int>(spots->trim(axis));
    };
    const int across = trim_of(x);
    const bool is_alike = x.pixels * y.cells == y.pixels * x.cells && (across == 0 || x.pixels == y.pixels);
    const int down = is_alike ? across : trim_of(y);
    recipe.output.margins = {across / 2, down / 2, across - across / 2, down - down / 2};
}

}  // namespace sconce
