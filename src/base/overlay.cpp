#include "base/overlay.hpp"

#include <cmath>
#include <numbers>

#include "base/text.hpp"

namespace sconce {
namespace {

constexpr std::size_t most_captions = 50;  // of each list
constexpr std::size_t most_reasons = 3, most_letters = 60;
constexpr double least_keypoint_score = 0.5;

/// A network may give any number, and a picture is far smaller than this.
int pixel(double place) {
    constexpr double far_outside = 1 << 22;
    return static_cast<int>(std::lround(std::fmax(-far_outside, std::fmin(place, far_outside))));
}

std::string fixed(double value, int decimals) {
    std::array<char, 320> digits{};  // room for any double
    return {digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::fixed, decimals).ptr};
}

/// To three digits.
std::string length_text(double mm) {
    if (mm < 0.1) return fixed(1000 * mm, mm < 0.01 ? 2 : 1) + " um";
    return fixed(mm, mm < 10 ? 2 : (mm < 100 ? 1 : 0)) + " mm";
}

std::string shortened(std::string_view text, std::size_t bytes) {
    while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80) --bytes;  // to the start of that letter
    std::string line(text.substr(0, bytes));
    std::ranges::replace(line, '\n', ' ');
    return line;
}

std::array<PixelPoint, 4> corners_of(const sconce_rotated_box& box) {
    const double cosine = std::cos(box.angle * std::numbers::pi / 180);
    const double sine = std::sin(box.angle * std::numbers::pi / 180);
    const auto corner = [&](double along, double across) {
        return PixelPoint{pixel(box.center_x + along * box.width * cosine - across * box.height * sine - 0.5),
                          pixel(box.center_y + along * box.width * sine + across * box.height * cosine - 0.5)};
    };
    return {corner(-0.5, -0.5), corner(0.5, -0.5), corner(0.5, 0.5), corner(-0.5, 0.5)};
}

}  // namespace

std::string OverlayPainter::text_of(const sconce_item& item, double length_mm) const {
    const bool has_name = can_write(item.label) && item.label != cat(item.id);
    return cat(has_name ? shortened(item.label, most_letters) : cat("class ", item.id), ' ', fixed(item.score, 2),
               length_mm > 0 ? ", " + length_text(length_mm) : "");
}

OverlayPainter::Caption OverlayPainter::summary_of(const OverlayContent& content) const {
    Caption summary;
    // A small picture has no room to spare.
    const bool is_small = height_ < 6 * line_height;
    if (content.passed) {
        summary.lines.push_back(*content.passed ? CaptionLine{"PASS", Palette::pass, is_small ? 1 : 2}
                                                : CaptionLine{"FAIL", Palette::fail, is_small ? 1 : 2});
    }
    // Only their names, since whole reasons would hide the defects.
    for (const sconce_reason& reason : content.reasons) {
        if (is_small || summary.lines.size() > most_reasons) break;
        const std::string name =
            can_write(reason.name) ? shortened(reason.name, 4 * most_letters) : cat("rule ", reason.rule);
        if (summary.lines.empty() || summary.lines.back().text != name) summary.lines.push_back({name, Palette::fail});
    }
    if (content.anomaly_score)
        summary.lines.push_back({"anomaly score " + fixed(*content.anomaly_score, 2), Palette::neutral});
    return summary;
}

PixelBox OverlayPainter::draw_item(const OverlayItem& found, bool is_box, const Rgb& colour) {
    const sconce_item& item = found.item;
    PixelBox subject = PixelBox{pixel(item.x), pixel(item.y), pixel(item.width), pixel(item.height)}.widened(
        is_box ? 0 : margin * weight_);
    const int right = subject.right() - 1, bottom = subject.bottom() - 1;
    std::array<PixelPoint, 4> corners{
        {{subject.x, subject.y}, {right, subject.y}, {right, bottom}, {subject.x, bottom}}};
    if (found.rotated) {
        // Its upright bounds are not drawn, and may hold its neighbours.
        corners = corners_of(*found.rotated);
        const PixelPoint top = std::ranges::min(corners, {}, [&](const PixelPoint& corner) {
            return std::pair(corner.x < 0 || corner.x >= width_ || corner.y < 0, corner.y);
        });
        subject = PixelBox{std::clamp(top.x, 0, width_ - 1), std::clamp(top.y, 0, height_ - 1), 1, 1}.widened(weight_);
    }
    for (std::size_t i = 0; i < corners.size(); ++i)
        draw_line(corners[i], corners[(i + 1) % corners.size()], (is_box ? 2 : 1) * weight_, colour);
    for (std::size_t i = 0; i + 2 < found.keypoints.size(); i += 3) {
        if (found.keypoints[i + 2] < least_keypoint_score) continue;
        const PixelPoint point{pixel(found.keypoints[i] - 0.5), pixel(found.keypoints[i + 1] - 0.5)};
        draw_dot(point, 4 * weight_, {});
        draw_dot(point, 3 * weight_, colour);
    }
    return subject;
}

void OverlayPainter::draw_captions(const std::vector<Caption>& captions) {
    const auto width_of = [&](const CaptionLine& line) {
        return std::min(text_width(line.text, line.scale * weight_) + 2 * margin * line.scale * weight_, width_);
    };
    std::vector<CaptionRequest> requests;
    for (const Caption& caption : captions) {
        CaptionRequest& request = requests.emplace_back(CaptionRequest{caption.subject});
        for (const CaptionLine& line : caption.lines) {
            request.width = std::max(request.width, width_of(line));
            request.height += line_height * line.scale * weight_;
        }
    }
    const std::vector<CaptionPlace> places = place_captions(requests, width_, height_, margin * weight_);
    for (const CaptionPlace& place : places) {
        if (place.from == place.to) continue;
        draw_line(place.from, place.to, weight_, captions[place.index].lines[0].colour);
        draw_dot(place.to, 2 * weight_, captions[place.index].lines[0].colour);
    }
    for (const CaptionPlace& place : places) {
        const Caption& caption = captions[place.index];
        PixelBox row = place.box;
        for (const CaptionLine& line : caption.lines) {
            if (!caption.subject) row.width = width_of(line);
            row.height = line_height * line.scale * weight_;
            draw_text(line.text, line.scale * weight_, row, line.colour);
            row.y += row.height;
        }
    }
}

void OverlayPainter::paint(const OverlayContent& content) {
    const Palette& palette = content.palette;
    std::vector<Caption> captions{summary_of(content)};
    const auto draw_list = [&](const std::vector<OverlayItem>& items, bool are_boxes) {
        for (std::size_t i = 0; i < items.size(); ++i) {
            const sconce_item& item = items[i].item;
            const Rgb colour = are_boxes ? palette.of_box(item.stage, item.id) : palette.of_region(item.stage, item.id);
            const PixelBox subject = draw_item(items[i], are_boxes, colour);
            if (i < most_captions) captions.push_back({subject, {{text_of(item, items[i].length_mm), colour}}});
        }
    };
    draw_list(content.regions, false);
    const std::size_t first_box = captions.size();
    draw_list(content.boxes, true);

    // A box or a region gets its best class from each later stage.
    int place = 0;
    const sconce_item* last = nullptr;
    for (const sconce_item& found : content.classes) {
        place = last != nullptr && last->stage == found.stage && last->parent == found.parent ? place + 1 : 0;
        last = &found;
        if (place >= (found.parent < 0 ? content.classes_of_the_frame : 1)) continue;
        const bool of_box = found.parent_list == SCONCE_LIST_BOXES;
        const std::size_t caption =
            found.parent < 0 ? 0 : (of_box ? first_box : 1) + static_cast<std::size_t>(found.parent);
        if (caption < (of_box ? captions.size() : first_box))
            captions[caption].lines.push_back({text_of(found), palette.of_class(found.stage, found.id)});
    }
    draw_captions(captions);
}

}  // namespace sconce
