#include "base/error.hpp"
#include "task/detect/detect.hpp"
#include "task/detect/meaning.hpp"
#include "task/pose/settings.hpp"

namespace sconce {
namespace {

const PoseSettings& settings_of(const Recipe& recipe) { return std::any_cast<const PoseSettings&>(recipe.output.own); }

/// Each row ends in x, y and maybe a score for each key point.
class Pose final : public Detect {
public:
    using Detect::Detect;

private:
    void read_tail(Item& box, const Corners& /*corners*/, std::span<const float> tail, const BoxAxis& x,
                   const BoxAxis& y) const override {
        const PoseSettings& pose = settings_of(recipe_);
        const std::vector<std::string>& names =
            pose.names.at(pose.names.size() == 1 ? 0 : static_cast<std::size_t>(box.id));
        box.keypoints.reserve(names.size());
        for (const std::string& name : names) {
            const float score = pose.has_scores ? tail[2] : 1;
            if (score < -0.001F || score > 1.001F) {
                fail(SCONCE_ERROR_INFERENCE, "the network gives a key point the score ", rounded(score),
                     ", which is not between 0 and 1. Check output.keypoints and output.keypoint_scores in the recipe");
            }
            box.keypoints.push_back({x.clipped(tail[0]) - box.x, y.clipped(tail[1]) - box.y, score, name});
            tail = tail.subspan(pose.has_scores ? 3 : 2);
        }
    }
};

std::unique_ptr<Task> make(const Recipe& recipe, Stream& stream) {
    const std::size_t lists = settings_of(recipe).names.size();
    if (lists > 1 && lists != recipe.labels.size())
        fail(SCONCE_ERROR_RECIPE, "output.keypoints has names for ", lists, " classes, but the recipe has ",
             recipe.labels.size(), " labels");
    return construct<Pose>(recipe, stream);
}

void describe(const Recipe& recipe, const Tensors& outputs, ItemFacts& facts) {
    describe_boxes(recipe, outputs, facts);
    facts.keypoints = settings_of(recipe).names[0];
}

}  // namespace

const TaskDefinition pose_task{.make = make, .settle = settle_boxes, .describe = describe};

}  // namespace sconce
