#include "recipe/ultralytics.hpp"

#include <algorithm>
#include <functional>

#include "base/json.hpp"

namespace sconce {
namespace {

using nlohmann::json;

/// A list, or an object keyed by class id.
json labels_of(const json& names) {
    if (names.is_array()) return names;
    json labels = json::array();
    for (std::size_t id = 0; id < names.size(); ++id) labels.push_back(names.at(cat(id)));
    return labels;
}

bool is_true(const json& object, const char* key) { return object.contains(key) && object[key] == true; }

bool has_argument(const json& metadata, const char* key) { return is_true(metadata.value("args", json()), key); }

/// Exports older than the key "head" name their model in the description.
bool is_rt_detr(const json& metadata) {
    if (metadata.contains("head")) return metadata.value("head", "").starts_with("RTDETR");
    const std::string description = lower_case(metadata.value("description", ""));
    return description.starts_with("ultralytics rtdetr") || description.starts_with("ultralytics rt-detr");
}

json input_of(const json& metadata, bool classifies) {
    const json& size = metadata.at(metadata.contains("imgsz") ? "imgsz" : "shape");
    const json& height = size.is_array() ? size.at(size.size() - 2) : size;
    const json& width = size.is_array() ? size.at(size.size() - 1) : size;
    const bool gray = metadata.value("channels", 3) == 1;
    json input{{"width", width},
               {"height", height},
               {"color", gray ? "gray" : "rgb"},
               {"fit", "stretch"},
               {"resize", classifies ? "pillow-bilinear" : "opencv-linear"}};
    if (gray) input["decode_gray"] = true;
    const bool dynamic = has_argument(metadata, "dynamic");
    // An oblong classifier is trained on stretched images.
    if (classifies && width == height) input["fit"] = "crop";
    if (!classifies && !is_rt_detr(metadata)) {
        input["fit"] = "letterbox";
        if (dynamic) input["pad_to_multiple"] = metadata.at("stride");
    }
    // Its suppression is a loop over the images, which the trace has unrolled.
    const int batch = metadata.value("batch", 1);
    if (has_argument(metadata, "nms") || (batch > 1 && !dynamic)) input["batch"] = batch;
    return input;
}

json keypoints_of(const json& metadata) {
    const json& shape = metadata.at("kpt_shape");
    json output{{"keypoints", shape.at(0)}, {"keypoint_scores", shape.at(1) == 3}};
    // Training numbers the points of a data set that names none, and a data set may name those of only some classes.
    const json given = metadata.value("kpt_names", json());
    if (given.size() != metadata.at("names").size() || given.empty()) return output;
    const json lists = labels_of(given);
    const auto is_whole = [&](const json& names) {
        return names.is_array() && names.size() == shape[0] &&
               std::all_of(names.begin(), names.end(), std::mem_fn(&json::is_string));
    };
    if (std::all_of(lists.begin(), lists.end(), is_whole) && lists[0].at(0) != "0")
        output["keypoints"] = lists.size() == 1 ? lists[0] : lists;
    return output;
}

ImportedRecipe translate(const json& metadata) {
    // YOLOv5 names no task. Its classifier then fails at open, for the shape of its output.
    const bool is_v5 = !metadata.contains("task");
    const std::string task = metadata.value("task", "detect");
    json recipe{{"format", 1}, {"task", "raw"}, {"input", input_of(metadata, task == "classify")}};
    if (const int channels = metadata.value("channels", 3); channels != 1 && channels != 3)
        return {{}, cat("it takes ", channels, " channels, and a frame has one or three, so it takes only tensors")};
    if (task == "classify") {
        recipe["task"] = "classify";
        recipe["output"] = {{"activation", "none"}};  // the network ends in its softmax
    } else if (task == "detect" || task == "segment" || task == "obb" || task == "pose") {
        const bool selects = is_true(metadata, "end2end") || has_argument(metadata, "nms");
        recipe["task"] = task == "segment" ? "detect" : task;
        const char* layout = is_v5 ? "yolov5" : (selects ? "end-to-end" : "yolov8");
        recipe["output"] = {{"layout", is_rt_detr(metadata) ? "rt-detr" : layout}};
        if (task == "pose") recipe["output"].update(keypoints_of(metadata));
    } else {
        return {recipe.dump(),
                cat("Sconce does not decode the Ultralytics task \"", task, "\", so results are its raw tensors")};
    }
    recipe["labels"] = labels_of(metadata.at("names"));
    return {recipe.dump(), ""};
}

}  // namespace

ImportedRecipe import_ultralytics(std::string_view metadata) {
    const std::string unread =
        cat("its ", ultralytics_metadata_name, " is not Ultralytics' metadata, and gives no recipe");
    try {
        return translate(read_json(metadata));
    } catch (const json::exception&) {
        return {{}, unread};
    } catch (const Error&) {
        return {{}, unread};
    }
}

}  // namespace sconce
