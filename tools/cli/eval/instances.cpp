#include "eval/instances.hpp"

#include <map>

#include "base/text.hpp"
#include "console/numbers.hpp"
#include "console/wording.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {
namespace {

using RegionKey = std::tuple<int, double, double, double, double>;

/// No two regions of one class have the same bounds, since they would have to cross.
RegionKey key_of(const Instance& region) {
    return {region.id, region.box.x, region.box.y, region.box.width, region.box.height};
}

/// The mask may hold regions that the row does not list, as those under the recipe's least area.
std::vector<Instance> with_pixels(const std::vector<Instance>& listed, std::vector<Instance> regions, bool lists_all) {
    std::map<RegionKey, double> scores;
    for (const Instance& region : listed) scores[key_of(region)] = region.score;
    std::size_t known = 0;
    for (Instance& region : regions) {
        const auto score = scores.find(key_of(region));
        region.score = score == scores.end() ? 1 : score->second;
        known += score == scores.end() ? 0 : 1;
    }
    if (lists_all && known == listed.size())
        std::erase_if(regions, [&](const Instance& region) { return !scores.contains(key_of(region)); });
    return regions;
}

/// By their names where both sides have the same, and else by numbers for names, or as they come.
std::vector<NamedPoint> in_order(const std::vector<NamedPoint>& points, const std::vector<NamedPoint>& model) {
    std::vector<NamedPoint> ordered(model.size());
    for (const NamedPoint& point : points) {
        std::size_t place =
            std::ranges::find(model, folded(point.name), [](const NamedPoint& own) { return folded(own.name); }) -
            model.begin();
        if (place == model.size()) place = parse_number<std::size_t>(point.name).value_or(place);
        if (point.name.empty() || place >= model.size()) return points;
        ordered[place] = point;
    }
    return ordered;
}

}  // namespace

std::vector<Instance> true_instances(const std::vector<TrueObject>& objects, int width, int height) {
    std::vector<Instance> instances;
    for (const TrueObject& object : objects) {
        Instance& instance = instances.emplace_back(static_cast<const Instance&>(object));
        if (object.id == ignored_class) instance.is_ignored = instance.is_crowd = true;
        Polygon corners;
        for (const Polygon& polygon : object.polygons) corners.insert(corners.end(), polygon.begin(), polygon.end());
        instance.rotated = rotated_box_of(corners.empty() ? corners_of(object.box) : corners);
        if (width > 0 && object.mask.height == 0)
            instance.mask = fill_polygons(
                object.polygons.empty() ? std::vector<Polygon>(1, corners_of(object.box)) : object.polygons, width,
                height);
    }
    return instances;
}

std::vector<Instance> instances_in(const ClassMask& mask, int background) {
    std::vector<Instance> instances;
    for (auto& [id, runs] : connected_regions(mask, background))
        instances.push_back({id, 0, runs.bounds(), runs.area(), std::move(runs)});
    return instances;
}

std::vector<Instance> found_instances(const RunResults& run, const Row& row, const ClassMask& mask, bool with_masks) {
    std::vector<Instance> found;
    for (const RowItem& item : run.judged.makes_boxes() ? row.boxes : row.regions) {
        if (item.stage != run.judged.name) continue;
        Instance& instance = found.emplace_back(Instance{item.id, item.score, item.box, item.box.area()});
        instance.rotated = item.rotated ? *item.rotated
                                        : RotatedBox{item.box.x + item.box.width / 2, item.box.y + item.box.height / 2,
                                                     item.box.width, item.box.height};
        instance.keypoints = item.keypoints;
        if (with_masks && !item.mask.empty()) instance.mask = runs_of(read_result_mask(run, row, item.mask));
        // An anomaly has one class, whatever the row calls it.
        if (run.judged.task == "anomaly") instance.id = 1;
    }
    if (!mask.ids.empty())
        found =
            with_pixels(found, instances_in(mask, run.judged.background), run.lists_findings && row.omitted.empty());
    std::ranges::stable_sort(found, std::greater(), &Instance::score);
    return found;
}

void leave_out_ignored(std::vector<Instance>& instances, const ClassMask& truth) {
    if (std::ranges::count(truth.ids, ignored_pixel) == 0) return;
    for (Instance& instance : instances) {
        if (instance.mask.height == 0 || instance.is_ignored) continue;
        PixelRuns kept{instance.mask.height};
        instance.mask.for_each(truth.width, [&](std::uint64_t pixel, std::uint64_t place) {
            if (truth.ids[pixel] != ignored_pixel) kept.add({place, place + 1});
        });
        instance.mask = std::move(kept);
    }
    std::erase_if(instances, [&](const Instance& instance) {
        if (instance.is_ignored || instance.mask.height > 0) return !instance.is_ignored && instance.mask.spans.empty();
        const auto x =
            static_cast<std::size_t>(std::clamp(instance.box.x + instance.box.width / 2, 0.0, truth.width - 1.0));
        const auto y =
            static_cast<std::size_t>(std::clamp(instance.box.y + instance.box.height / 2, 0.0, truth.height - 1.0));
        return truth.ids[y * truth.width + x] == ignored_pixel;
    });
}

void prepare_keypoints(ImageInstances& image, bool as_coco, const std::vector<NamedPoint>& model) {
    constexpr double share_of_box = 0.53;  // what Ultralytics takes an object to fill
    for (Instance& truth : image.truth) {
        // Each class may have names of its own. Where none of it was found, the order does not matter.
        const auto alike = std::ranges::find(image.found, truth.id, &Instance::id);
        const bool is_named = !truth.keypoints.empty() && !truth.keypoints[0].name.empty();
        if (alike != image.found.end() || truth.keypoints.empty())
            truth.keypoints = in_order(truth.keypoints, alike != image.found.end() ? alike->keypoints : model);
        if (alike == image.found.end() && is_named) truth.keypoints.resize(model.size());
        if (truth.keypoints.size() != model.size()) {
            throw std::runtime_error(cat("an object has ", counted(truth.keypoints.size(), "key point"),
                                         ", but the model gives ", model.size(),
                                         ". Label them all in the model's order, or by its names"));
        }
        if (truth.area < 0) truth.area = share_of_box * truth.box.area();
        truth.is_ignored |=
            as_coco && std::ranges::none_of(truth.keypoints, [](const NamedPoint& point) { return point.score > 0; });
    }
    for (Instance& found : image.found) {
        if (found.keypoints.size() != model.size())
            throw std::runtime_error("its boxes differ in their count of key points");
        Polygon points;
        for (const NamedPoint& point : found.keypoints) points.insert(points.end(), {point.x, point.y});
        found.area = bounds_of(points).area();
    }
}

}  // namespace sconce::cli
