#include "gallery/page.hpp"

#include <sconce/sconce.h>

#include <cmath>
#include <numeric>
#include <set>

#include "console/json.hpp"
#include "files/paths.hpp"
#include "files/writing.hpp"
#include "gallery/layers.hpp"
#include "gallery/pictures.hpp"

namespace sconce::cli {
namespace {

constexpr std::size_t rows_in_a_file = 200;
constexpr std::size_t most_items = 100;

double rounded(double value, double scale) { return std::round(value * scale) / scale; }

Json polygon_json(const Polygon& polygon) {
    Json list = Json::array();
    for (const double coordinate : polygon) list.push_back(rounded(coordinate, 10));
    return list;
}

Json items_json(const RunResults& run, const std::vector<RowItem>& items, bool are_regions) {
    const Palette palette(run.stages.size());
    Json list = Json::array();
    for (std::size_t i = 0; i < std::min(items.size(), most_items); ++i) {
        const RowItem& item = items[i];
        Json& entry = list.emplace_back(Json{{"label", item.label}, {"score", rounded(item.score, 1e4)}});
        if (!item.stage.empty()) entry["stage"] = item.stage;
        const std::size_t stage = run.stage_index(item.stage);
        entry["colour"] = css_colour(are_regions ? palette.of_region(stage, item.id) : palette.of_box(stage, item.id));
        if (item.box == Bounds()) continue;
        entry["box"] = {item.box.x, item.box.y, item.box.width, item.box.height};
        entry["area"] = std::llround(item.area);
        if (item.millimetres) entry["mm"] = {{"area", (*item.millimetres)[0]}, {"length", (*item.millimetres)[1]}};
        if (item.rotated) entry["corners"] = polygon_json(corners_of(*item.rotated));
        if (item.rotated) entry["angle"] = rounded(item.rotated->angle, 10);
        for (const NamedPoint& point : item.keypoints)
            entry["points"].push_back({rounded(point.x, 10), rounded(point.y, 10), rounded(point.score, 100)});
        for (const float coordinate : item.outline) entry["outline"].push_back(static_cast<std::int64_t>(coordinate));
    }
    return list;
}

Json details_json(const GalleryPage& page, std::size_t index, const RowPictures& pictures) {
    const Row& row = page.run.rows[index];
    Json json{{"file", row.file}};
    for (const auto& [key, text] : {std::pair("error", &row.error),
                                    {"picture", &pictures.copy},
                                    {"original", &pictures.original},
                                    {"overlay", &row.overlay},
                                    {"layer", &pictures.layer},
                                    {"truthLayer", &pictures.truth_layer},
                                    {"verdict", &row.verdict}}) {
        if (!text->empty()) json[key] = *text;
    }
    if (!row.ran()) return json;
    json["size"] = {row.width, row.height};
    if (row.pixel_size.is_known()) json["pixelSize"] = {row.pixel_size.x, row.pixel_size.y};
    json["timings"] = row.timings;
    json["itemCount"] = row.boxes.size() + row.regions.size();
    if (!row.reasons.empty()) json["reasons"] = row.reasons;
    if (!row.classes.empty()) json["classes"] = items_json(page.run, row.classes, false);
    if (!row.boxes.empty()) json["boxes"] = items_json(page.run, row.boxes, false);
    if (!row.regions.empty()) json["regions"] = items_json(page.run, row.regions, true);
    if (page.truth.empty()) return json;
    json["facts"] = page.truth[index].facts;
    for (const Polygon& polygon : page.truth[index].polygons) json["truthPolygons"].push_back(polygon_json(polygon));
    for (const NamedPoint& point : page.truth[index].points)
        json["truthPoints"].push_back({rounded(point.x, 10), rounded(point.y, 10)});
    for (const Bounds& box : page.truth[index].boxes) {
        json["truthBoxes"].push_back(
            {rounded(box.x, 10), rounded(box.y, 10), rounded(box.width, 10), rounded(box.height, 10)});
    }
    return json;
}

/// Texts that many rows share are stored once.
class StringTable {
public:
    std::size_t operator()(const std::string& word) {
        const auto [place, is_new] = places_.emplace(word, all.size());
        if (is_new) all.push_back(word);
        return place->second;
    }

    std::vector<std::string> all;

private:
    std::map<std::string, std::size_t> places_;
};

void add_columns(const GalleryPage& page, const std::vector<std::size_t>& order, Json& data) {
    StringTable words;
    Json columns = Json::object();
    const bool has_score = !page.scoring.name().empty();
    for (const std::size_t index : order) {
        const Row& row = page.run.rows[index];
        std::set<std::size_t> labels;
        // A classifier's other classes are what it did not find.
        for (const RowItem& item : row.classes) {
            if (labels.empty() || (!item.stage.empty() && item.score > 0.5)) labels.insert(words(item.label));
        }
        for (const RowItem& item : row.boxes) labels.insert(words(item.label));
        for (const RowItem& item : row.regions) labels.insert(words(item.label));
        double time = 0;
        for (const auto& stage : row.timings) time += stage.second;

        columns["name"].push_back(row.name);
        columns["outcome"].push_back(words(page.outcomes[index].name));
        columns["score"].push_back(row.ran() && has_score ? Json(page.scoring(row)) : Json());
        columns["time"].push_back(row.timings.empty() ? Json() : Json(rounded(time, 1e3)));
        columns["labels"].push_back(labels);
        if (page.truth.empty()) continue;
        columns["truth"].push_back(words(page.truth[index].words));
        columns["defective"].push_back(page.truth[index].defective ? 1 : 0);
        const std::optional<double>& agreement = page.truth[index].agreement;
        columns["agreement"].push_back(agreement ? Json(rounded(*agreement, 1e4)) : Json());
        // JSON has no infinity.
        columns["scoreAtDefect"].push_back(std::clamp(page.truth[index].score_at_defect, -1e99, 1e99));
        columns["wrongClass"].push_back(page.truth[index].wrong_class ? 1 : 0);
    }
    data["words"] = words.all;
    data["columns"] = std::move(columns);
}

/// With no "<" in it, nothing that a name holds can end the element that it lies in.
std::string embeddable(const Json& json) {
    std::string text;
    for (const char letter : to_text(json)) letter == '<' ? text += "\\u003c" : text += letter;
    return text;
}

}  // namespace

fs::path write_page(GalleryPage& page, const PageFlags& flags) {
    const RunResults& run = page.run;
    const bool has_no_verdicts = page.evaluation.contains("objects") && !page.evaluation.contains("defective");
    std::vector<std::pair<int, double>> keys;
    keys.reserve(run.rows.size());
    for (std::size_t i = 0; i < run.rows.size(); ++i)
        keys.emplace_back(page.outcomes[i].rank,
                          has_no_verdicts ? page.truth[i].agreement.value_or(2) : -page.scoring(run.rows[i]));
    std::vector<std::size_t> order(run.rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return keys[index]; });

    const std::vector<RowPictures> pictures = gather_pictures(page, order, flags);
    const fs::path rows = run.output(page.name) / "rows";
    fs::remove_all(rows);
    for (std::size_t first = 0; first < order.size(); first += rows_in_a_file) {
        Json list = Json::array();
        for (std::size_t i = first; i < std::min(first + rows_in_a_file, order.size()); ++i)
            list.push_back(details_json(page, order[i], pictures[order[i]]));
        const std::string number = std::to_string(first / rows_in_a_file);
        write_durably(rows / (number + ".js"), "sconceRows(" + number + ',' + embeddable(list) + ")\n");
    }

    Json data{
        {"version", sconce_version()},
        {"title", path_text(run.file.filename() == "results.jsonl" ? fs::canonical(run.file).parent_path().filename()
                                                                   : run.file.filename())},
        {"model",
         {{"name", run.model},
          {"sha256", run.sha256},
          {"task", run.task},
          {"device", run.device},
          {"precision", run.precision}}},
        {"notes", page.notes},
        {"score",
         {{"name", (page.scoring.is_below() ? "negated " : "") + page.scoring.name()},
          {"floor", page.scoring.floor()},
          {"ofFindings", page.scoring.of_findings()},
          {"isArea", page.scoring.is_whole()}}},
        {"rows", {{"folder", path_text(run.output(page.name).filename() / "rows")}, {"inAFile", rows_in_a_file}}}};
    if (!page.truth.empty()) data["evaluation"] = page.evaluation;
    add_columns(page, order, data);
    fs::path file = run.output(page.name + ".html");
    write_durably(file, page_around(embeddable(data)));
    return file;
}

}  // namespace sconce::cli
