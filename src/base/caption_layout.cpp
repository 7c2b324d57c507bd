#include "base/caption_layout.hpp"

#include <algorithm>
#include <cmath>

namespace sconce {
namespace {

double shared_area(const PixelBox& a, const PixelBox& b) {
    const double width = std::min(a.right(), b.right()) - std::max(a.x, b.x);
    const double height = std::min(a.bottom(), b.bottom()) - std::max(a.y, b.y);
    return width > 0 && height > 0 ? width * height : 0;
}

/// How far along the line it enters the box, from 0 to 1. Empty if it does not.
std::optional<double> entry_into(const PixelBox& box, const PixelPoint& from, const PixelPoint& to) {
    double enters = 0;
    double leaves = 1;
    const auto clip = [&](double start, double run, double low, double high) {
        if (run == 0) return start >= low && start <= high;
        enters = std::max(enters, ((run > 0 ? low : high) - start) / run);
        leaves = std::min(leaves, ((run > 0 ? high : low) - start) / run);
        return enters <= leaves;
    };
    const bool meets =
        clip(from.x, to.x - from.x, box.x, box.right() - 1) && clip(from.y, to.y - from.y, box.y, box.bottom() - 1);
    return meets ? std::optional(enters) : std::nullopt;
}

bool line_crosses(const CaptionPlace& place, const PixelBox& area) {
    return place.from != place.to && entry_into(area, place.from, place.to).has_value();
}

/// The line points at the subject's middle.
CaptionPlace joined_to(const PixelBox& subject, std::size_t index, const PixelBox& box) {
    // A corner that meets only a corner does not show which object is meant.
    if (shared_area(box.widened(1), subject) > 1) return {index, box, {}, {}};
    const PixelPoint middle{subject.x + subject.width / 2, subject.y + subject.height / 2};
    const PixelPoint from{std::clamp(middle.x, box.x, box.right() - 1), std::clamp(middle.y, box.y, box.bottom() - 1)};
    const double share = entry_into(subject, from, middle).value_or(1);
    const auto along = [&](int start, int end) { return start + static_cast<int>(std::lround(share * (end - start))); };
    return {index, box, from, {along(from.x, middle.x), along(from.y, middle.y)}};
}

/// The places that touch the subject, with the usual one first, and then a grid around it.
std::vector<PixelPoint> corners_near(const PixelBox& subject, int width, int height) {
    const int above = subject.y - height;
    const int flush_right = subject.right() - width;
    std::vector<PixelPoint> corners{{subject.x, above},           {subject.x, subject.bottom()},
                                    {flush_right, above},         {flush_right, subject.bottom()},
                                    {subject.right(), subject.y}, {subject.x - width, subject.y},
                                    {subject.x, subject.y}};
    constexpr int columns = 12, rows = 24;
    for (int row = -rows; row <= rows; ++row) {
        for (int column = -columns; column <= columns; ++column)
            corners.push_back({subject.x + column * width / 3, above + row * height / 2});
    }
    return corners;
}

struct CaptionLayout {
    std::span<const CaptionRequest> captions;
    int width, height, gap;
    std::vector<CaptionPlace> placed;

    void place_near(const PixelBox& subject, std::size_t index) {
        const CaptionRequest& size = captions[index];
        std::optional<CaptionPlace> best;
        double least = HUGE_VAL;
        for (const PixelPoint& corner : corners_near(subject, size.width, size.height)) {
            const PixelBox box{std::max(0, std::min(corner.x, width - size.width)),
                               std::max(0, std::min(corner.y, height - size.height)), size.width, size.height};
            const CaptionPlace place = joined_to(subject, index, box);
            const double length = std::hypot(place.to.x - place.from.x, place.to.y - place.from.y);
            if (length >= least || is_taken(box)) continue;
            const double cost = length + hindrance(place);
            if (cost >= least) continue;
            best = place;
            least = cost;
            if (least == 0) break;
        }
        if (best) placed.push_back(*best);
    }

    bool is_taken(const PixelBox& box) const {
        return std::ranges::any_of(
            placed, [&](const CaptionPlace& other) { return shared_area(box.widened(gap), other.box) > 0; });
    }

    /// What the place hides or confuses, as the length of a line that would be as bad.
    double hindrance(const CaptionPlace& place) const {
        const PixelBox& box = place.box;
        double count = 0;
        for (const CaptionRequest& other : captions) {
            if (!other.subject) continue;
            const PixelBox& subject = *other.subject;
            const bool is_own = &other == &captions[place.index];
            // A caption hides a small object, but only a corner of a large one.
            const bool is_small = 1.0 * subject.width * subject.height < 16.0 * box.width * box.height;
            if (shared_area(box, subject) > 0) count += is_small ? 30 : (is_own ? 0.5 : 0);
            if (is_own || !is_small) continue;
            if (shared_area(box.widened(3 * gap), subject) > 0) count += 10;
            if (line_crosses(place, subject)) count += 2;
        }
        for (const CaptionPlace& other : placed) {
            if (line_crosses(place, other.box.widened(gap / 2))) count += 15;
            if (line_crosses(other, box.widened(gap / 2))) count += 15;
        }
        return count * box.height;
    }
};

}  // namespace

std::vector<CaptionPlace> place_captions(std::span<const CaptionRequest> captions, int width, int height, int gap) {
    CaptionLayout layout{captions, width, height, gap, {}};
    for (std::size_t i = 0; i < captions.size(); ++i) {
        const CaptionRequest& caption = captions[i];
        if (caption.width <= 0 || caption.height <= 0) continue;
        if (caption.subject) {
            layout.place_near(*caption.subject, i);
        } else {
            layout.placed.push_back({i, {0, 0, caption.width, caption.height}, {}, {}});
        }
    }
    return layout.placed;
}

}  // namespace sconce
