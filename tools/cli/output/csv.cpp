#include "output/csv.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"
#include "console/json.hpp"

namespace sconce::cli {
namespace {

/// Whether a spreadsheet would run it as a formula, or turn it into a date or another number.
bool would_not_stay_text(std::string_view text) {
    if (text.starts_with('\t') || text.starts_with('\r') || trim(text).find_first_of("=+-@") == 0) return true;
    const auto has_only = [&](const char* letters) { return text.find_first_not_of(letters) == std::string::npos; };
    if (has_only("0123456789")) return text.size() > 11 || (text.size() > 1 && text[0] == '0');
    return text.find_first_of("0123456789") == 0 && has_only("0123456789.,:/-+%eE ");
}

std::string cell(const Json& value) {
    if (value.is_number_float()) {
        std::array<char, 32> digits{};
        char* start = digits.data();
        return {start,
                std::to_chars(start, start + digits.size(), value.get<double>(), std::chars_format::general, 7).ptr};
    }
    if (!value.is_string()) return value.is_null() ? "" : to_text(value);
    std::string text = value;
    if (text.size() > 30000) text = text.substr(0, 30000) + "...";  // Excel's cells end at 32,767
    text = Json::parse(to_text(text));                              // as in results.jsonl, should it not be UTF-8
    std::string quoted = would_not_stay_text(text) ? "\"'" : "\"";
    for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

const Json& best_item(const Json& row) {
    const Json* best = &member(row, "");
    for (const char* list : {"classes", "boxes", "regions"}) {
        for (const Json& item : member(row, list)) {
            if (best->is_null() || member(item, "score") > member(*best, "score")) best = &item;
        }
    }
    return *best;
}

Json count_of(const Json& list) { return list.is_null() ? Json() : Json(list.size()); }

/// Of all boxes and regions. Null if none has that measure.
Json largest(const Json& row, const char* measure) {
    const Json::json_pointer path(measure);
    Json most;
    for (const char* list : {"boxes", "regions"}) {
        for (const Json& item : member(row, list)) {
            if (item.contains(path)) most = std::max(most, item[path]);
        }
    }
    return most;
}

Json keypoints_of(const Json& item) {
    std::vector<std::string> points;
    for (const Json& point : member(item, "keypoints"))
        points.push_back(
            cat('(', cell(member(point, "x")), ' ', cell(member(point, "y")), ' ', cell(member(point, "score")), ')'));
    return points.empty() ? Json() : Json(join(points, " "));
}

Json reasons_of(const Json& row) {
    std::string all;
    for (const Json& reason : member(row, "reasons"))
        all.append(all.empty() ? "" : "; ").append(reason.value("rule", "") + ": " + reason.value("text", ""));
    return all.empty() ? Json() : Json(all);
}

}  // namespace

std::string csv_header() {
    // Without the byte order mark, Excel reads the file in the PC's own code page.
    return "\xEF\xBB\xBF"
           "file,name,status,verdict,reasons,label,score,boxes,regions,largest_area,anomaly_score,width,height,error,"
           "mask,overlay,frame,pixel_width_mm,pixel_height_mm,largest_area_mm2,largest_length_mm,"
           "center_x,center_y,box_width,box_height,angle,keypoints,reference\r\n";
}

std::string csv_line(const Json& row) {
    const Json& best = best_item(row);
    const Json verdict = member(row, "status") == "ok" ? member(row, "verdict") : Json("error");
    const Json& pixel = member(row, "pixel_size_mm");
    const Json& rotated = member(best, "rotated");
    std::string line;
    for (const Json& value : {member(row, "file"),
                              member(row, "name"),
                              member(row, "status"),
                              verdict,
                              reasons_of(row),
                              member(best, "label"),
                              member(best, "score"),
                              count_of(member(row, "boxes")),
                              count_of(member(row, "regions")),
                              largest(row, "/area"),
                              member(row, "anomaly_score"),
                              member(row, "width"),
                              member(row, "height"),
                              member(row, "error"),
                              member(row, "mask"),
                              member(row, "overlay"),
                              member(row, "frame"),
                              member(pixel, "x"),
                              member(pixel, "y"),
                              largest(row, "/mm/area"),
                              largest(row, "/mm/length"),
                              member(rotated, "center_x"),
                              member(rotated, "center_y"),
                              member(rotated, "width"),
                              member(rotated, "height"),
                              member(rotated, "angle"),
                              keypoints_of(best),
                              member(row, "reference")}) {
        line.append(cell(value)).push_back(',');
    }
    line.pop_back();
    return line + "\r\n";
}

}  // namespace sconce::cli
