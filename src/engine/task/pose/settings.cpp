#include "settings.hpp"

#include "../detect/tail_settings.hpp"

namespace sconce {
namespace {

constexpr int most_keypoints = 1024;

std::vector<std::vector<std::string>> read_names(const JsonField& section) {
    constexpr const char* wanted = "the number of key points of a box, or a list of their names";
    const JsonField given = section.required("keypoints", wanted);
    if (given.json().is_number())
        return {std::vector<std::string>(static_cast<std::size_t>(given.integer(1, most_keypoints)))};
    if (!given.json().is_array() || given.json().empty()) section.refuse("keypoints", wanted);
    std::vector<std::vector<std::string>> lists;
    for (const JsonField& list :
         given.json()[0].is_array() ? given.list(1, max_classes, "lists") : std::vector{given}) {
        std::vector<std::string>& names = lists.emplace_back();
        for (const JsonField& name : list.list(1, most_keypoints, "names")) names.push_back(name.text("a name"));
        if (names.size() != lists[0].size()) list.reject("each class must have ", lists[0].size(), " key points");
    }
    return lists;
}

}  // namespace

OutputRecipe read_pose_settings(const nlohmann::json& object) {
    const JsonField section(object, "output",
                            {"keypoints", "keypoint_scores", "tensor", "layout", "threshold", "iou", "max_boxes",
                             "class_aware", "normalized"});
    const PoseSettings pose{read_names(section), section.flag("keypoint_scores").value_or(true)};
    OutputRecipe output =
        read_tail_settings(section, static_cast<int>(pose.names[0].size()) * (pose.has_scores ? 3 : 2));
    output.own = pose;
    return output;
}

}  // namespace sconce
