#include "eval/gallery_page.hpp"

#include "base/text.hpp"
#include "console/json.hpp"
#include "console/wording.hpp"
#include "gallery/layers.hpp"
#include "labels/true_masks.hpp"

namespace sconce::cli {
namespace {

Json facts_of(const Evaluation& evaluation, const ImageJudgement& image) {
    Json facts = Json::array();
    const auto add = [&](const char* name, const std::string& text) { facts.push_back(Json::array({name, text})); };
    if (image.dice) add("Dice", figure(*image.dice));
    if (image.iou) add("IoU", figure(*image.iou));
    if (const char* unit = evaluation.is_in_millimetres ? " mm" : " pixels"; image.distance) {
        add("Surface distance", figure(image.distance->mean) + unit);
        add("Hausdorff 95", figure(image.distance->hausdorff95) + unit);
    }
    const ObjectCounts::ObjectTotals all = image.objects.totals();
    if (all.truth > 0) add("Objects found", cat(all.matched, " of ", all.truth));
    if (all.found > all.matched) add("Other findings", cat(all.found - all.matched));
    return facts;
}

/// Polygons and boxes are drawn as lines, so this is for masks and run lengths.
Raster truth_layer(const Evaluation& evaluation, std::size_t index) {
    const Truth& truth = evaluation.truth;
    if (!truth.has_objects()) return edge_layer(read_true_mask(evaluation.run, truth, index), truth.classes.background);
    const Row& row = evaluation.run.rows[index];
    ClassMask mask;
    for (const TrueObject& object : truth.images[index].objects) {
        if (object.mask.height == 0) continue;
        if (mask.ids.empty()) mask = ClassMask::filled(row.width, row.height, 0);
        mask.paint(object.mask, 1);
    }
    return mask.ids.empty() ? Raster() : edge_layer(mask, 0);
}

}  // namespace

GalleryPage page_of(const Evaluation& evaluation) {
    GalleryPage page{evaluation.run, evaluation.scoring, "eval", {}, evaluation.notes, to_json(evaluation, false)};
    const Truth& truth = evaluation.truth;
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        const ImageJudgement& image = evaluation.images[i];
        const Row& row = evaluation.run.rows[i];
        const PartOutcome rank = image.wrong_class ? std::min(image.outcome, PartOutcome::wrong_class) : image.outcome;
        page.outcomes.push_back({static_cast<int>(rank), name_of(image.outcome)});
        RowTruth& shown =
            page.truth.emplace_back(RowTruth{image.truth, truth.images[i].defective, image.wrong_class,
                                             image.location.score, image.dice, facts_of(evaluation, image)});
        if (const ObjectCounts::ObjectTotals all = image.objects.totals(); !image.dice && all.truth + all.found > 0)
            shown.agreement = all.f1();
        for (const TrueObject& object : objects_of(truth, i, row.width, row.height)) {
            if (!object.is_outlined()) shown.boxes.push_back(object.box);
            shown.polygons.insert(shown.polygons.end(), object.polygons.begin(), object.polygons.end());
            std::ranges::copy_if(object.keypoints, std::back_inserter(shown.points),
                                 [](const NamedPoint& point) { return point.score > 0; });
        }
    }
    if (truth.kind != LabelKind::folders)
        page.truth_layer = [&](std::size_t row) { return truth_layer(evaluation, row); };
    return page;
}

}  // namespace sconce::cli
