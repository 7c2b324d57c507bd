#include "result/result_json.hpp"

#include <cmath>
#include <utility>

#include "base/geometry.hpp"
#include "base/json.hpp"
#include "result/measures.hpp"

namespace sconce {
namespace {

using Json = nlohmann::ordered_json;

double thousandths(double value) { return std::round(value * 1000) / 1000; }

Json place_json(std::int32_t list, std::int32_t index) {
    return list == 0 ? Json() : Json{{"list", list_name(list)}, {"index", index}};
}

void add_box(Json& entry, const Item& box, bool has_mask) {
    entry.update({{"x", thousandths(box.x)},
                  {"y", thousandths(box.y)},
                  {"width", thousandths(box.width)},
                  {"height", thousandths(box.height)}});
    if (has_mask) entry["area"] = box.area;
    if (const std::optional<RotatedRect>& rect = box.rotated) {
        entry["rotated"] = {{"center_x", thousandths(box.x + rect->center_x)},
                            {"center_y", thousandths(box.y + rect->center_y)},
                            {"width", thousandths(rect->width)},
                            {"height", thousandths(rect->height)},
                            {"angle", thousandths(rect->angle)}};
    }
    for (const Keypoint& point : box.keypoints) {
        Json described{
            {"x", thousandths(box.x + point.x)}, {"y", thousandths(box.y + point.y)}, {"score", point.score}};
        if (!point.name.empty()) described["name"] = point.name;
        entry["keypoints"].push_back(std::move(described));
    }
}

void add_region(Json& entry, const Item& region) {
    const std::int64_t left = std::llround(region.x);
    const RotatedBox box = smallest_box(region.contour);
    Json contour = Json::array();
    for (const Corner& corner : region.contour)
        contour.push_back({left + corner.x, region.row + static_cast<std::uint64_t>(corner.y)});
    entry.update({{"x", left},
                  {"y", region.row},
                  {"width", std::llround(region.width)},
                  {"height", std::llround(region.height)},
                  {"area", region.area},
                  {"centroid", {thousandths(region.x + region.centroid_x), thousandths(region.y + region.centroid_y)}},
                  {"rotated_box",
                   {{"center", {thousandths(region.x + box.center_x), thousandths(region.y + box.center_y)}},
                    {"length", thousandths(box.length)},
                    {"breadth", thousandths(box.breadth)},
                    {"angle", thousandths(box.angle)}}}});
    entry["contour"] = std::move(contour);
}

/// Adds an object's members to the text of another that is still open.
void add_members(std::string& text, const Json& object) {
    const std::string whole = json_text(object);
    text += text.empty() ? '{' : ',';
    text.append(whole, 1, whole.size() - 2);
}

/// One item at a time, because a noisy frame's lists would take twenty times the room as JSON values.
void add_items(std::string& text, const Result& result, std::int32_t list,
               const std::optional<std::vector<Item>>& items) {
    if (!items) return;
    const ResultBlock& block = result.block;
    text += cat(",\"", list_name(list), "\":[");
    for (const Item& item : *items) {
        Json entry{{"id", item.id}, {"label", item.label}, {"score", item.score}};
        if (!block.stages.empty())
            entry.update(
                {{"stage", block.stages[item.stage].name}, {"parent", place_json(item.parent_list, item.parent)}});
        if (list == SCONCE_LIST_BOXES) add_box(entry, item, block.box_masks.has_value());
        if (list == SCONCE_LIST_REGIONS) add_region(entry, item);
        if (list != SCONCE_LIST_CLASSES) add_measures(entry, item, result.pixel_size);
        if (item.is_part) entry["goes_on"] = true;
        if (&item != items->data()) text += ',';
        text += json_text(entry);
    }
    text += ']';
}

void add_verdict(Json& json, const Judgement& judgement) {
    json["verdict"] = judgement.reasons.empty() ? "pass" : "fail";
    Json& reasons = json["reasons"] = Json::array();
    for (const Reason& reason : judgement.reasons)
        reasons.push_back(
            {{"rule", reason.name}, {"text", reason.text}, {"item", place_json(reason.list, reason.index)}});
}

Json audit_json(const Result& result) {
    const Identity& model = *result.model;
    const std::optional<Judgement>& judgement = result.judgement;
    return {{"model", model.name},
            {"model_sha256", model.sha256},
            {"recipe_sha256", model.recipe_sha256},
            {"rules_sha256", judgement ? judgement->rules_sha256 : ""},
            {"rules_revision", judgement ? judgement->rules_revision : 0},
            {"device", model.device},
            {"precision", model.precision}};
}

}  // namespace

std::string result_json(const Result& result) {
    const ResultBlock& block = result.block;
    Json json{{"width", block.width}, {"height", block.height}};
    if (block.tag != 0) json["tag"] = block.tag;
    if (!result.camera.empty()) json["camera"] = result.camera;
    if (result.pixel_size.is_known()) json["pixel_size_mm"] = {{"x", result.pixel_size.x}, {"y", result.pixel_size.y}};
    if (result.judgement) add_verdict(json, *result.judgement);
    std::string text;
    add_members(text, std::exchange(json, Json::object()));
    add_items(text, result, SCONCE_LIST_CLASSES, block.classes);
    add_items(text, result, SCONCE_LIST_BOXES, block.boxes);
    if (block.anomaly_score) add_members(text, {{"anomaly_score", *block.anomaly_score}});
    add_items(text, result, SCONCE_LIST_REGIONS, block.regions);
    for (const Omission& omission : block.omissions) json["omitted"].push_back(omission.text);
    if (const std::optional<WebBlock>& web = block.web)
        json["judged_rows"] = {{"first", web->first_row + web->judged_from},
                               {"count", web->judged_to - web->judged_from}};
    if (block.tensors) {
        Json& tensors = json["tensors"] = Json::array();
        for (const TensorBlock& tensor : *block.tensors)
            tensors.push_back({{"name", tensor.name}, {"shape", tensor.shape}});
    }
    const Timings& time = block.timings;
    json["timings_ms"] = {{"upload", thousandths(time.upload)},
                          {"preprocess", thousandths(time.preprocess)},
                          {"network", thousandths(time.network)},
                          {"postprocess", thousandths(time.postprocess)}};
    json["audit"] = audit_json(result);
    add_members(text, json);
    text += '}';
    return text;
}

}  // namespace sconce
