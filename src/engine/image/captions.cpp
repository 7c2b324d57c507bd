#include "image/captions.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <optional>

namespace sconce {
namespace {

constexpr int font = cv::FONT_HERSHEY_SIMPLEX;

cv::Point nearest_in(const cv::Rect& area, const cv::Point& to) {
    return {std::clamp(to.x, area.x, std::max(area.x, area.br().x - 1)),
            std::clamp(to.y, area.y, std::max(area.y, area.br().y - 1))};
}

bool overlap(const cv::Rect& a, const cv::Rect& b) { return !(a & b).empty(); }

/// The line from a caption toward the middle of its subject, as far as the subject's edge.
struct Leader {
    Leader(const cv::Rect& box, const cv::Rect& subject) {
        // A corner that meets only a corner does not show which object is meant.
        if ((widened(box, 1) & subject).area() > 1) return;
        cv::Point middle = (subject.tl() + subject.br()) / 2;
        to = from = nearest_in(box, middle);
        if (!cv::clipLine(subject, to, middle)) to = subject.tl();
    }

    double length() const { return cv::norm(to - from); }
    bool is_needed() const { return to != from; }

    bool crosses(const cv::Rect& area) const {
        cv::Point start = from;
        cv::Point end = to;
        return is_needed() && cv::clipLine(area, start, end);
    }

    cv::Point to, from;
};

struct Placed {
    const Caption* caption;
    cv::Rect box;
    Leader leader;
};

class Layout {
public:
    Layout(const cv::Size& picture, const std::vector<Caption>& captions, int gap)
        : picture_(picture), captions_(captions), gap_(gap) {}

    const std::vector<Placed>& placed() const { return placed_; }

    void place(const Caption& caption, const cv::Size& size) {
        if (!caption.subject) {
            const cv::Rect corner({}, size);
            placed_.push_back({&caption, corner, Leader(corner, corner)});
            return;
        }
        std::optional<Placed> best;
        double least = 0;
        for (const cv::Point& corner : corners_near(*caption.subject, size)) {
            const cv::Rect box({std::max(0, std::min(corner.x, picture_.width - size.width)),
                                std::max(0, std::min(corner.y, picture_.height - size.height))},
                               size);
            const Placed place{&caption, box, Leader(box, *caption.subject)};
            if ((best && place.leader.length() >= least) || is_taken(box)) continue;
            const double cost = place.leader.length() + hindrance(place);
            if (best && cost >= least) continue;
            best = place;
            least = cost;
        }
        if (best) placed_.push_back(*best);
    }

private:
    /// The places that touch the subject, with the usual one first, and then a grid around it.
    std::vector<cv::Point> corners_near(const cv::Rect& subject, const cv::Size& size) const {
        const int above = subject.y - size.height;
        const int flush_right = subject.br().x - size.width;
        std::vector<cv::Point> corners{{subject.x, above},
                                       {subject.x, subject.br().y},
                                       {flush_right, above},
                                       {flush_right, subject.br().y},
                                       {subject.br().x, subject.y},
                                       {subject.x - size.width, subject.y},
                                       subject.tl()};
        constexpr int columns = 12, rows = 24;
        for (int row = -rows; row <= rows; ++row) {
            for (int column = -columns; column <= columns; ++column)
                corners.emplace_back(subject.x + column * size.width / 3, above + row * size.height / 2);
        }
        return corners;
    }

    bool is_taken(const cv::Rect& box) const {
        return std::ranges::any_of(placed_,
                                   [&](const Placed& other) { return overlap(widened(box, gap_), other.box); });
    }

    /// What the place hides or confuses, as the length of a line that would be as bad.
    double hindrance(const Placed& place) const {
        const cv::Rect& box = place.box;
        double count = 0;
        for (const Caption& other : captions_) {
            if (!other.subject) continue;
            const bool is_own = &other == place.caption;
            // A caption hides a small object, but only a corner of a large one.
            const bool is_small = other.subject->area() / 16 < box.area();
            if (overlap(box, *other.subject)) count += is_small ? 30 : (is_own ? 0.5 : 0);
            if (is_own || !is_small) continue;
            if (overlap(widened(box, 3 * gap_), *other.subject)) count += 10;
            if (place.leader.crosses(*other.subject)) count += 2;
        }
        for (const Placed& other : placed_) {
            if (place.leader.crosses(widened(other.box, gap_ / 2))) count += 15;
            if (other.leader.crosses(widened(box, gap_ / 2))) count += 15;
        }
        return count * box.height;
    }

    cv::Size picture_;
    const std::vector<Caption>& captions_;
    int gap_;
    std::vector<Placed> placed_;
};

}  // namespace

cv::Rect widened(const cv::Rect& area, int by) { return area - cv::Point(by, by) + cv::Size(2 * by, 2 * by); }

int line_weight(const cv::Size& picture) { return std::clamp(std::min(picture.width, picture.height) / 500, 1, 8); }

void draw_captions(cv::Mat& picture, const std::vector<Caption>& captions) {
    const int weight = line_weight(picture.size());
    const double scale = 0.42 * weight;
    const int margin = 3 * weight;
    const int line_height = cv::getTextSize("0", font, scale, weight, nullptr).height + 2 * margin;
    Layout layout(picture.size(), captions, margin);
    for (const Caption& caption : captions) {
        cv::Size size(0, line_height * static_cast<int>(caption.lines.size()));
        for (const Caption::Line& line : caption.lines)
            size.width =
                std::max(size.width, cv::getTextSize(line.text, font, scale, weight, nullptr).width + 2 * margin);
        if (!size.empty()) layout.place(caption, size);
    }
    for (const auto& [caption, box, leader] : layout.placed()) {
        if (!leader.is_needed()) continue;
        cv::line(picture, leader.from, leader.to, bgr(caption->lines[0].colour), weight);
        cv::circle(picture, leader.to, 2 * weight, bgr(caption->lines[0].colour), cv::FILLED);
    }
    for (const auto& [caption, box, leader] : layout.placed()) {
        cv::Rect row(box.x, box.y, box.width, line_height);
        for (const Caption::Line& line : caption->lines) {
            if (cv::Mat inside = picture(row & cv::Rect({}, picture.size())); !inside.empty()) {
                inside.setTo(bgr(line.colour));
                cv::putText(inside, line.text, {margin, line_height - margin - weight}, font, scale, {16, 16, 16},
                            weight, cv::LINE_AA);
            }
            row.y += line_height;
        }
    }
}

}  // namespace sconce
