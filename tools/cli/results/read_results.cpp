#include <cmath>
#include <cstring>
#include <fstream>
#include <unordered_map>
#include <unordered_set>

#include "base/text.hpp"
#include "console/json.hpp"
#include "console/wording.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"
#include "results/class_name.hpp"
#include "results/results.hpp"

namespace sconce::cli {
namespace {

constexpr int newest_format = 1;
constexpr int most_classes = 1 << 20;
constexpr std::size_t most_corners = 256;

std::string text(const Json& object, const char* key) {
    const Json& value = member(object, key);
    return value.is_null() ? "" : value.get<std::string>();
}

ItemIndex read_place(const Json& place) {
    if (!place.is_object()) return {};
    const std::string list = text(place, "list");
    return {list == "classes" ? ItemList::classes : (list == "boxes" ? ItemList::boxes : ItemList::regions),
            place.at("index").get<std::size_t>()};
}

ItemMeasures measures_of(const RowItem& item, const Json& entry) {
    const Json& shape = member(entry, "rotated_box");
    const RotatedBox box = item.rotated.value_or(RotatedBox{0, 0, item.box.width, item.box.height, 0});
    ItemMeasures measures{
        item.area,
        std::max(box.length, box.breadth),
        std::min(box.length, box.breadth),
        entry.value("perimeter", 2 * (box.length + box.breadth)),
        item.box.width,
        item.box.height,
        90 - std::fmod(std::fmod(90 - box.angle - (box.length < box.breadth ? 90 : 0), 180) + 180, 180)};
    for (std::size_t i = 0; i < measures.size() && shape.is_object(); ++i)
        measures[i] = shape.value(std::string(measure_names[i]), measures[i]);
    return measures;
}

std::vector<RowItem> read_items(const Json& list) {
    std::vector<RowItem> items;
    for (const Json& entry : list) {
        RowItem& item =
            items.emplace_back(RowItem{entry.at("id").get<int>(), text(entry, "label"), text(entry, "stage"),
                                       text(entry, "mask"), entry.at("score").get<double>()});
        if (item.id < 0 || item.id >= most_classes)
            throw std::runtime_error("a class id is " + std::to_string(item.id));
        item.box = {entry.value("x", 0.0), entry.value("y", 0.0), entry.value("width", 0.0),
                    entry.value("height", 0.0)};
        if (const Json& box = member(entry, "rotated"); !box.is_null())
            item.rotated =
                RotatedBox{box.at("center_x"), box.at("center_y"), box.at("width"), box.at("height"), box.at("angle")};
        item.area = entry.value("area", item.rotated ? item.rotated->length * item.rotated->breadth : item.box.area());
        item.pixels = measures_of(item, entry);
        if (const Json& physical = member(entry, "mm"); !physical.is_null()) {
            ItemMeasures& measures = item.millimetres.emplace();
            for (std::size_t i = 0; i < measures.size(); ++i)
                measures[i] = physical.value(std::string(measure_names[i]), 0.0);
        }
        for (const Json& point : member(entry, "keypoints"))
            item.keypoints.push_back({point.at("x"), point.at("y"), point.value("score", 1.0), text(point, "name")});
        item.parent = read_place(member(entry, "parent"));
        const Json& contour = member(entry, "contour");
        for (std::size_t i = 0; i < contour.size(); i += (contour.size() + most_corners - 1) / most_corners)
            item.outline.insert(item.outline.end(), {contour.at(i).at(0).get<float>(), contour[i].at(1).get<float>()});
    }
    return items;
}

Row read_row(const Json& json) {
    Row row{text(json, "name"), json.at("file").get<std::string>()};
    if (row.name.empty()) row.name = row.file;
    row.frame = FrameIndex::of_row(json);
    row.source = row.name == row.file ? row.file : without_copy_mark(name_of_file(json), row.file);
    row.input = row.source + row.frame.mark();
    row.version = FileVersion::of_row(json);
    if (json.at("status").get<std::string>() != "ok") {
        row.error = text(json, "error");
        if (row.error.empty()) row.error = "it did not run";
        return row;
    }
    row.verdict = text(json, "verdict");
    for (const Json& reason : member(json, "reasons")) {
        row.reasons.push_back(text(reason, "rule") + ": " + text(reason, "text"));
        row.blamed.push_back(read_place(member(reason, "item")));
    }
    if (const Json& omitted = member(json, "omitted"); !omitted.empty()) omitted.at(0).get_to(row.omitted);
    row.width = json.value("width", 0);
    row.height = json.value("height", 0);
    if (const Json& size = member(json, "pixel_size_mm"); !size.is_null())
        row.pixel_size = {size.at("x"), size.at("y")};
    row.classes = read_items(member(json, "classes"));
    row.boxes = read_items(member(json, "boxes"));
    row.regions = read_items(member(json, "regions"));
    if (json.contains("anomaly_score")) row.anomaly_score = json["anomaly_score"].get<double>();
    row.mask = text(json, "mask");
    row.mask_stage = text(json, "mask_stage");
    for (const Json& mask : member(json, "stage_masks"))
        row.stage_masks.emplace_back(text(mask, "stage"), text(mask, "file"));
    row.heat_map = text(json, "heat_map");
    row.overlay = text(json, "overlay");
    for (const Json& tensor : member(json, "tensors"))
        row.tensors.emplace_back(text(tensor, "name"), text(tensor, "file"));
    for (const auto& [stage, time] : member(json, "timings_ms").items())
        row.timings.emplace_back(stage, time.get<double>());
    return row;
}

/// What rows tell of a run that has no run.json.
void learn_from(const Json& json, const Row& row, RunResults& run) {
    run.lists_findings |= json.contains("boxes") || json.contains("regions");
    run.has_rules |= !row.verdict.empty();
    if (run.model.empty()) {
        const Json& audit = member(json, "audit");
        run.model = text(audit, "model");
        run.sha256 = text(audit, "model_sha256");
        run.device = text(audit, "device");
        run.precision = text(audit, "precision");
    }
    for (const auto& [key, task] : {std::pair("anomaly_score", "anomaly"),
                                    {"boxes", "detect"},
                                    {"regions", "segment"},
                                    {"mask", "segment"},
                                    {"classes", "classify"},
                                    {"tensors", "raw"}}) {
        if (run.task.empty() && json.contains(key)) run.task = task;
    }
    for (const std::vector<RowItem>* list : {&row.classes, &row.boxes, &row.regions}) {
        for (const RowItem& item : *list) {
            if (run.task == "detect" && item.rotated) run.task = "obb";
            if (run.task == "detect" && !item.keypoints.empty()) run.task = "pose";
            if (!item.stage.empty()) run.task = "pipeline";
            if (run.judged.knows_classes) continue;
            if (item.id >= std::ssize(run.judged.labels)) run.judged.labels.resize(item.id + 1);
            run.judged.labels[item.id] = item.label;
        }
    }
}

JudgedModel read_stage(const Json& json) {
    JudgedModel stage{.task = text(json, "task")};
    std::vector<std::string>& labels = stage.labels;
    for (const Json& label : member(json, "labels")) labels.push_back(label.get<std::string>());
    if (stage.task == "segment" && labels.size() == 1) labels.insert(labels.begin(), "background");
    if (stage.task == "anomaly") labels = {"normal", labels.empty() ? "anomaly" : labels.back()};
    stage.knows_classes = !labels.empty();

    const Json& background = member(json, "background");
    const auto named = std::ranges::find_if(labels, is_background_name);
    if (background.is_number()) stage.background = std::clamp(background.get<int>(), 0, UINT16_MAX - 1);
    if (stage.task == "segment" && named != labels.end()) stage.background = static_cast<int>(named - labels.begin());
    stage.has_background = !json.contains("background") || !background.is_null() || named != labels.end();
    const Json& threshold = member(json, "threshold");
    // That is the highest default of a layout.
    if (stage.makes_boxes()) stage.threshold = threshold.is_number() ? threshold.get<double>() : 0.25;
    return stage;
}

void read_record(const Json& json, RunResults& run) {
    run.working_directory = to_path(text(json, "working_directory"));
    const Json& model = json.at("model");
    run.model = text(model, "name");
    run.sha256 = text(model, "sha256");
    run.task = text(model, "task");
    run.device = text(model, "device");
    run.precision = text(model, "precision");
    run.judged = read_stage(model);
    for (const Json& entry : member(model, "stages")) {
        JudgedModel stage = read_stage(entry);
        stage.name = text(entry, "name");
        stage.from = entry.contains("from") || run.stages.empty() ? text(entry, "from") : run.stages.back().name;
        run.stages.push_back(std::move(stage));
    }
    run.decoding =
        (member(member(json, "settings"), "ignore_orientation") == true ? SCONCE_DECODE_IGNORE_ORIENTATION : 0) |
        (member(model, "decode_window") == true ? SCONCE_DECODE_WINDOW : 0);
}

/// Returns how many inputs there should be, or 0 if that is not known.
std::size_t read_description(const fs::path& file, RunResults& run) try {
    const Json json = parse_row(read_file(file));
    if (const int format = json.at("format").get<int>(); format > newest_format) {
        throw std::runtime_error(path_text(file) + " has format " + std::to_string(format) +
                                 ", and this version of Sconce reads format " + std::to_string(newest_format) +
                                 ". Install a newer Sconce");
    }
    read_record(json, run);
    if (member(json, "finished") == false)
        run.gaps.push_back("The run in " + path_text(file.parent_path()) +
                           " has not finished. Go on with it by --resume.");
    const Json& count = member(member(json, "inputs"), "count");
    return count.is_null() ? 0 : count.get<std::size_t>();
} catch (const Json::exception& error) {
    throw std::runtime_error(path_text(file) + " is damaged: " + error.what());
}

void read_rows(RunResults& run) {
    std::ifstream stream(run.file, std::ios::binary);
    if (stream.peek() == 0xFF)
        throw std::runtime_error(path_text(run.file) +
                                 " is UTF-16, as PowerShell's > writes it. Use sconce run --out DIR");
    std::unordered_set<std::string> names;
    std::string line;
    for (std::size_t number = 1; std::getline(stream, line); ++number) {
        if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
        const Json json = parse_row(line);
        if (json.is_discarded() && stream.eof()) {
            run.gaps.push_back("The last line of " + path_text(run.file) +
                               " is cut off. Finish the run with --resume.");
            break;
        }
        try {
            if (!json.is_object()) throw std::runtime_error("it is not a row of JSON from sconce run");
            const Row& row = run.rows.emplace_back(read_row(json));
            if (!names.insert(row.name).second) throw std::runtime_error(row.name + " has an earlier row too");
            learn_from(json, row, run);
        } catch (const std::exception& error) {
            throw std::runtime_error(path_text(run.file) + ", line " + std::to_string(number) + ": " + error.what());
        }
    }
    if (!stream.eof()) throw std::runtime_error("cannot read " + path_text(run.file) + ": " + std::strerror(errno));
}

/// What follows from the rows together, while they are in the order of their making.
void relate_rows(RunResults& run) {
    run.judged.task = run.task;
    const auto last_with_a_mask =
        std::find_if(run.stages.rbegin(), run.stages.rend(), std::mem_fn(&JudgedModel::makes_masks));
    std::unordered_map<std::string_view, std::size_t> seen;
    for (auto row = run.rows.rbegin(); row != run.rows.rend(); ++row) {
        row->later_rows = seen[row->input]++;
        if (row->mask_stage.empty() && last_with_a_mask != run.stages.rend()) row->mask_stage = last_with_a_mask->name;
    }
    // Shards and lanes finish in any order, and figures must not depend on it.
    const auto key = [](const Row& row) {
        return std::pair(
            std::string_view(row.name).substr(0, row.frame.count > 1 ? row.name.rfind('#') : row.name.size()),
            row.frame.index);
    };
    std::ranges::sort(run.rows, {}, key);
}

}  // namespace

RunResults read_results(const std::string& argument) {
    RunResults run;
    std::error_code ignored;
    const fs::path path = to_path(argument);
    run.file = fs::is_directory(path, ignored) ? path / "results.jsonl" : path;
    run.folder = run.file.parent_path();
    if (!fs::is_regular_file(run.file, ignored))
        throw std::runtime_error("there is no " + path_text(run.file) +
                                 ". Give a folder that sconce run --out has written");

    const bool described = run.file.filename() == "results.jsonl" && fs::exists(run.folder / "run.json", ignored);
    const std::size_t expected = described ? read_description(run.folder / "run.json", run) : 0;
    read_rows(run);
    if (run.rows.empty()) throw std::runtime_error(path_text(run.file) + " has no rows");
    std::size_t files = 0;
    std::size_t frames = 0;
    for (const Row& row : run.rows) {
        files += row.frame.index == 0 ? 1 : 0;
        frames += row.frame.index == 0 ? row.frame.count : 0;
    }
    if (files < expected) {
        run.gaps.push_back(cat(path_text(run.file), " has rows for only ", files, " of ", counted(expected, "input"),
                               ". If it is one shard, join them all with sconce merge."));
    } else if (frames != run.rows.size()) {
        run.gaps.push_back(path_text(run.file) + " lacks the rows of some frames. Finish the run with --resume.");
    }
    run.is_whole = expected > 0 && run.gaps.empty();
    relate_rows(run);
    return run;
}

RunResults planned_results(const Json& record, const std::vector<Json>& rows) {
    RunResults run;
    read_record(record, run);
    run.has_rules = !member(member(record, "settings"), "rules").is_null();
    run.lists_findings = run.task != "classify" && run.task != "raw";
    run.is_whole = true;
    for (const Json& row : rows) run.rows.push_back(read_row(row));
    relate_rows(run);
    return run;
}

}  // namespace sconce::cli
