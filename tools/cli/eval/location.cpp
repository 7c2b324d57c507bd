#include "eval/location.hpp"

#include <cmath>

namespace sconce::cli {
namespace {

constexpr double nothing = -std::numeric_limits<double>::infinity();

class HitFinder {
public:
    HitFinder(const RunResults& run, const Scoring& scoring, const Row& row, const ClassMask& found,
              const Touches& touches)
        : run_(run), scoring_(scoring), row_(row), found_(found), touches_(touches), at_defect_(found.ids.size()) {
        for (std::size_t pixel = 0; pixel < found.ids.size(); ++pixel) {
            if (found.ids[pixel] != run.judged.background && !at_defect_[pixel] && is_near(pixel)) fill_from(pixel);
        }
    }

    DefectHit locate() const {
        DefectHit location{nothing};
        bool has_findings = false;
        for (const RowItem& item : scoring_.findings(row_)) {
            if (!scoring_.knows_defects() || !scoring_.is_defect(item)) continue;
            has_findings = true;
            if (is_at_defect(item)) location.score = std::max(location.score, scoring_.of(item));
        }
        const bool found_elsewhere = has_findings && location.score == nothing;
        location.has_finding = location.score != nothing;
        if (scoring_.is_count() && location.has_finding) location.score = scoring_(row_);
        location.verdict_is_for_defect = row_.blamed.empty() && !found_elsewhere;
        for (const ItemIndex& place : row_.blamed)
            location.verdict_is_for_defect |= is_at_defect(place, !found_elsewhere);
        // Too little of something has no place.
        if (!scoring_.knows_defects() || (scoring_.is_below() && !scoring_.of_findings()))
            location.score = DefectHit().score;
        if (scoring_.is_anomaly() && !scoring_.is_below()) {
            location.score = anomaly_score(has_findings, found_elsewhere);
            if (std::ranges::all_of(row_.blamed, [](ItemIndex place) { return place.list == ItemList::none; }))
                location.verdict_is_for_defect = location.score >= scoring_(row_) || (has_findings && !found_elsewhere);
        }
        return location;
    }

private:
    /// People draw a defect's edge a little off, and so does a model.
    bool is_near(const Bounds& box) const {
        return touches_(box.grown(std::max(2.0, std::max(row_.width, row_.height) / 100.0)));
    }

    bool is_near(std::size_t pixel) const { return is_near(pixel_box(pixel, row_.width)); }

    /// Marks the pixel's whole region.
    void fill_from(std::size_t start) {
        const auto width = static_cast<std::size_t>(found_.width);
        const auto height = static_cast<std::size_t>(found_.height);
        at_defect_[start] = true;
        for (std::vector<std::size_t> open{start}; !open.empty();) {
            const std::size_t x = open.back() % width;
            const std::size_t y = open.back() / width;
            open.pop_back();
            for (std::size_t line = y == 0 ? 0 : y - 1; line < std::min(y + 2, height); ++line) {
                for (std::size_t column = x == 0 ? 0 : x - 1; column < std::min(x + 2, width); ++column) {
                    const std::size_t pixel = line * width + column;
                    if (at_defect_[pixel] || found_.ids[pixel] != found_.ids[start]) continue;
                    at_defect_[pixel] = true;
                    open.push_back(pixel);
                }
            }
        }
    }

    /// The bounds of a long or bent region hold much that is not the region. Its outline starts at one of its pixels.
    bool is_at_defect(const RowItem& item) const {
        if (!item.outline.empty() && item.stage == run_.judged.name) {
            const float x = item.outline[0];
            const float y = item.outline[1];
            if (x >= 0 && y >= 0 && x < static_cast<float>(found_.width) && y < static_cast<float>(found_.height)) {
                const std::size_t pixel = static_cast<std::size_t>(y) * found_.width + static_cast<std::size_t>(x);
                if (found_.ids[pixel] == item.id) return at_defect_[pixel];
            }
        }
        return is_near(item.box);
    }

    /// A class lies where its crop does, but one that grades the findings is no better placed than they are.
    /// `by_findings` is the answer for that, and for a reason that is about the whole frame.
    bool is_at_defect(ItemIndex place, bool by_findings) const {
        const RowItem* item = row_.at(place);
        if (item != nullptr && place.list == ItemList::classes) {
            if (!by_findings && run_.stage_named(item->stage).from == run_.judged.name) return false;
            item = row_.at(item->parent);
        }
        return item == nullptr ? by_findings : is_at_defect(*item);
    }

    double anomaly_score(bool has_findings, bool found_elsewhere) const {
        const double score = scoring_(row_);
        if (row_.heat_map.empty()) return found_elsewhere ? nothing : score;
        const std::vector<double> heat = read_heat_map(run_, row_);
        double peak = nothing;
        double at_defect = nothing;
        for (std::size_t pixel = 0; pixel < heat.size(); ++pixel) {
            peak = std::max(peak, heat[pixel]);
            if (heat[pixel] > at_defect && is_near(pixel)) at_defect = heat[pixel];
        }
        if (at_defect >= peak) return score;
        // A network may give a score of its own, in other units than its map.
        if (std::abs(score - peak) <= 0.01 * std::abs(peak)) return std::min(score, at_defect);
        return has_findings && !found_elsewhere ? score : nothing;
    }

    const RunResults& run_;
    const Scoring& scoring_;
    const Row& row_;
    const ClassMask& found_;
    const Touches& touches_;
    std::vector<bool> at_defect_;  ///< For each pixel of `found_`: whether its region is.
};

}  // namespace

DefectHit locate(const RunResults& run, const Scoring& scoring, const Row& row, const ClassMask& found,
                 const Touches& touches) {
    return HitFinder(run, scoring, row, found, touches).locate();
}

}  // namespace sconce::cli
