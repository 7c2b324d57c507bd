#include "eval/judge_places.hpp"

#include <numeric>
#include <set>

#include "base/text.hpp"
#include "console/parallel.hpp"
#include "console/wording.hpp"
#include "eval/instances.hpp"
#include "eval/judge_pixels.hpp"
#include "files/paths.hpp"
#include "labels/area_table.hpp"
#include "labels/true_masks.hpp"
#include "results/box_index.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {
namespace {

/// A kind of mAP that these labels and these results allow.
struct PrecisionKind {
    const char *key, *title;
    Similarity similarity;
    ApMethod method;
};

class PlaceJudge {
public:
    PlaceJudge(Evaluation& evaluation, const EvalFlags& flags)
        : evaluation_(evaluation),
          run_(evaluation.run),
          truth_(evaluation.truth),
          model_(run_.judged),
          usual_(*std::ranges::find_if(run_.rows, &Row::ran)) {
        survey();
        plan_pixels();
        plan_objects(flags);
    }

    void judge() {
        std::vector<PairCounts> pixels(run_.rows.size());
        matches_.resize(pixels.size());
        for_each_index(pixels.size(), [&](std::size_t i) { pixels[i] = judge_image(i); });
        if (compares_pixels_) {
            PairCounts all;
            for (const PairCounts& counts : pixels) {
                for (const auto& [ids, count] : counts) all[ids] += count;
            }
            if (!truth_.has_objects()) check_order_of_values(truth_, all);
            evaluation_.pixels.emplace(
                all, truth_.classes.has_background ? std::optional(truth_.classes.background) : std::nullopt);
            evaluation_.means = means_of(evaluation_.images);
        }
        if (!evaluation_.objects) return;
        for (const ImageJudgement& image : evaluation_.images) evaluation_.objects->add(image.objects);
        sum_precisions();
    }

private:
    void survey() {
        for (const Row& row : run_.rows) {
            for (const RowItem& item : row.boxes) {
                if (item.stage != model_.name) continue;
                has_box_masks_ |= !item.mask.empty();
                if (model_points_.empty()) model_points_ = item.keypoints;
            }
        }
        for (const ImageTruth& image : truth_.images) {
            for (const TrueObject& object : image.objects) {
                (object.is_outlined() ? outlined_ : plain_) += object.id == ignored_class ? 0 : 1;
                if (!object.keypoints.empty() && model_points_.empty()) model_points_.resize(object.keypoints.size());
                has_true_points_ |= !object.keypoints.empty();
            }
        }
    }

    std::string why_no_pixels() const {
        if (!truth_.why_no_classes.empty()) return truth_.why_no_classes;
        if (model_.task == "pipeline")
            return "no single stage of the pipeline is known to mark the defects. Name one with --stage";
        if (truth_.has_objects() && outlined_ == 0 && plain_ > 0) return "the labels are boxes, and no outlines";
        if (!model_.makes_masks())
            return has_box_masks_ ? "" : "the task " + model_.task + " gives no mask of the image";
        const auto has_mask = [&](const Row& row) { return !row.ran() || !row.mask_of(model_.name).empty(); };
        return std::ranges::all_of(run_.rows, has_mask) ? "" : "the results have no masks";
    }

    void plan_pixels() {
        const std::string obstacle = why_no_pixels();
        compares_pixels_ = obstacle.empty();
        if (!compares_pixels_ && (!truth_.has_objects() || model_.makes_masks() || has_box_masks_))
            evaluation_.notes.push_back("No pixels were compared, so there is no Dice or IoU: " + obstacle + '.');
        if (compares_pixels_ && plain_ > 0)
            evaluation_.notes.push_back(
                "Taken to fill their boxes, for want of an outline: " + counted(plain_, "object") + '.');
        const auto is_scaled = [](const Row& row) { return row.pixel_size.is_known(); };
        evaluation_.is_in_millimetres =
            std::ranges::all_of(run_.rows, [&](const Row& row) { return !row.ran() || is_scaled(row); });
        if (compares_pixels_ && !evaluation_.is_in_millimetres && std::ranges::any_of(run_.rows, is_scaled))
            evaluation_.notes.emplace_back("Distances are in pixels, since only some of the images have a pixel size.");
        if (!truth_.has_objects()) return;
        // A mask of a detector's classes needs a background before them.
        truth_.classes = model_.makes_masks() || model_.makes_boxes() ? model_ : defect_or_not();
        if (model_.makes_boxes()) truth_.classes.labels.insert(truth_.classes.labels.begin(), "background");
    }

    void plan_objects(const EvalFlags& flags) {
        if (truth_.has_objects() && model_.task == "pipeline")
            evaluation_.notes.emplace_back("No boxes were compared, so there is no mAP. Name a detector with --stage.");
        if (!model_.makes_boxes() && !(model_.makes_masks() && (compares_pixels_ || run_.lists_findings))) return;
        evaluation_.objects.emplace();
        evaluation_.overlap = flags.overlap;
        evaluation_.has_object_classes =
            truth_.has_objects() || (model_.makes_masks() && truth_.why_no_classes.empty());
        if (evaluation_.scoring.is_best_score()) evaluation_.least_score = flags.threshold;
        const bool is_rotated = model_.task == "obb" && truth_.has_objects();
        shape_ = compares_pixels_ ? Similarity::mask : (is_rotated ? Similarity::rotated_box : Similarity::box);
        evaluation_.object_shape = compares_pixels_ ? "pixels" : (is_rotated ? "rotated boxes" : "boxes");
        if (!model_.makes_boxes() || !truth_.has_objects()) return;

        if (is_rotated) {
            kinds_.push_back({"rotated_boxes", "Rotated boxes", Similarity::prob_iou, ApMethod::ultralytics});
            if (plain_ > 0 && outlined_ == 0)
                evaluation_.notes.emplace_back(
                    "The labels are upright boxes, so the model's angles are held against 0.");
        } else {
            kinds_.push_back({"detection", "Boxes", Similarity::box, ApMethod::coco});
            kinds_.push_back({nullptr, nullptr, Similarity::box, ApMethod::ultralytics});
        }
        if (compares_pixels_) kinds_.push_back({"instance_masks", "Masks", Similarity::mask, ApMethod::coco});
        if (model_.task != "pose") return;
        if (!has_true_points_)
            return evaluation_.notes.push_back("The labels have no key points, so only the boxes were compared.");
        kinds_.push_back({"keypoints", "Key points", Similarity::keypoints,
                          truth_.kind == LabelKind::coco ? ApMethod::coco : ApMethod::ultralytics});
        sigmas_ = !flags.sigmas.empty()
                      ? flags.sigmas
                      : (truth_.sigmas.empty() ? default_sigmas(model_points_.size()) : truth_.sigmas);
        if (sigmas_.size() == 1) sigmas_.resize(model_points_.size(), double{sigmas_[0]});
        if (sigmas_.size() != model_points_.size() || !(std::ranges::min(sigmas_) > 0))
            throw std::runtime_error(cat("the model has ", counted(model_points_.size(), "key point"),
                                         ", so --sigmas or kpt_oks_sigmas must be as many numbers above 0"));
    }

    /// The size at which an input that did not run misses its objects is its label's, or else that of the others.
    std::pair<int, int> size_of(std::size_t index) const {
        const Row& row = run_.rows[index];
        const ImageTruth& image = truth_.images[index];
        const bool is_stated = image.width > 0 && image.height > 0;
        if (!row.ran())
            return is_stated ? std::pair(image.width, image.height) : std::pair(usual_.width, usual_.height);
        if (is_stated && (image.width != row.width || image.height != row.height)) {
            throw std::runtime_error(
                cat(path_text(image.file), " is for an image of ", image.width, " x ", image.height, ", but ", row.name,
                    " is ", row.width, " x ", row.height,
                    image.width == row.height && image.height == row.width
                        ? ". If the labelling tool did not turn it as EXIF says, give --ignore-orientation"
                        : ". Judge the images that were labelled, at their own size"));
        }
        return {row.width, row.height};
    }

    ClassMask painted(const std::vector<Instance>& instances, int width, int height) const {
        ClassMask mask = ClassMask::filled(width, height, truth_.classes.background);
        for (const Instance& instance : instances) {
            const bool is_shifted = model_.makes_boxes() && truth_.has_objects() && instance.id != ignored_class;
            mask.paint(instance.mask, instance.id + (is_shifted ? 1 : 0));
        }
        return mask;
    }

    /// Empty if nothing needs it. It fills in the true objects too.
    ClassMask true_mask(std::size_t index, const std::vector<TrueObject>& objects,
                        std::vector<Instance>& instances) const {
        const ImageTruth& image = truth_.images[index];
        const auto [width, height] = size_of(index);
        const bool has_area = !image.valid_area.empty() && run_.rows[index].ran();
        instances = true_instances(objects, compares_pixels_ ? width : 0, height);
        ClassMask mask;
        if (!truth_.has_objects() && !image.file.empty()) {
            mask = read_true_mask(run_, truth_, index);
        } else if ((compares_pixels_ && (run_.rows[index].ran() || !objects.empty())) || has_area) {
            mask = painted(instances, width, height);
        }
        if (has_area) {
            const std::vector<bool> is_valid = read_valid_area(image.valid_area, run_.rows[index]);
            for (std::size_t i = 0; i < is_valid.size(); ++i) mask.ids[i] = is_valid[i] ? mask.ids[i] : ignored_pixel;
        }
        if (!truth_.has_objects() && evaluation_.objects) instances = instances_in(mask, truth_.classes.background);
        if (model_.makes_masks())
            std::erase_if(instances, [&](const Instance& instance) { return instance.id == model_.background; });
        leave_out_ignored(instances, mask);
        return mask;
    }

    /// What is in the image, and whether the model fired there.
    void locate_defects(std::size_t index, const std::vector<TrueObject>& objects, const ClassMask& wanted,
                        const ClassMask& found) {
        const Scoring& scoring = evaluation_.scoring;
        const JudgedModel& classes = truth_.classes;
        std::set<std::string> labels;
        std::vector<Bounds> boxes;
        for (const TrueObject& object : objects) {
            if (object.id == ignored_class || is_background_name(object.label)) continue;
            labels.insert(object.label);
            // A line or a point has no area to overlap.
            if (!scoring.is_good(object.label)) boxes.push_back(object.box.grown(0.01));
        }
        std::vector<bool> is_defect(ignored_pixel + 1);
        for (const auto& [ids, count] : truth_.has_objects() ? PairCounts() : count_pairs(wanted, wanted)) {
            const int id = ids.first;
            is_defect[id] = id != ignored_pixel && id != classes.background && !scoring.is_good(classes.label(id));
            if (is_defect[id]) labels.insert(classes.task.empty() ? "marked" : classes.label(id));
        }
        if (!truth_.has_objects()) truth_.images[index].defective = !labels.empty();
        ImageJudgement& image = evaluation_.images[index];
        image.truth = listed({labels.begin(), labels.end()});
        const Row& row = run_.rows[index];
        if (!row.ran() || !truth_.images[index].defective) return;
        if (truth_.has_objects()) {
            const BoxIndex defects(boxes);
            image.location =
                locate(run_, scoring, row, found, [&](const Bounds& box) { return defects.best(box).has_value(); });
        } else {
            const AreaTable marked(wanted.width, wanted.height,
                                   [&](std::size_t pixel) { return is_defect[wanted.ids[pixel]]; });
            image.location = locate(run_, scoring, row, found, [&](const Bounds& box) { return marked.has_any(box); });
        }
    }

    void match_for_precision(std::size_t index, const ImageInstances& image) try {
        for (const PrecisionKind& kind : kinds_) {
            ImageInstances own = image;
            if (kind.similarity == Similarity::keypoints)
                prepare_keypoints(own, kind.method == ApMethod::coco, model_points_);
            const bool by_mask = kind.similarity == Similarity::mask;
            for (Instance& truth : own.truth)
                truth.area = truth.area >= 0 ? truth.area : (by_mask ? truth.mask.area() : truth.box.area());
            for (Instance& found : own.found) found.area = by_mask ? found.mask.area() : found.area;
            matches_[index].emplace_back(own, kind.similarity, kind.method, sigmas_);
        }
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(run_.rows[index].name + ": " + error.what());
    }

    PairCounts judge_image(std::size_t index) {
        const Row& row = run_.rows[index];
        const auto [width, height] = size_of(index);
        const std::vector<TrueObject> objects = objects_of(truth_, index, width, height);
        ImageInstances image;
        const ClassMask wanted = true_mask(index, objects, image.truth);
        const std::string file = model_.makes_masks() ? row.mask_of(model_.name) : "";
        ClassMask found = file.empty() ? ClassMask() : read_result_mask(run_, row, file);
        locate_defects(index, objects, wanted, found);
        if (!evaluation_.objects) return {};

        image.found = found_instances(run_, row, found, compares_pixels_);
        leave_out_ignored(image.found, wanted);
        match_for_precision(index, image);
        std::erase_if(image.found, [&](const Instance& each) {
            return evaluation_.least_score && each.score < *evaluation_.least_score;
        });
        for (Instance& each : image.found) each.id = evaluation_.has_object_classes ? each.id : 1;
        ImageJudgement& judgement = evaluation_.images[index];
        judgement.objects = ObjectCounts(image, shape_, evaluation_.overlap, model_.makes_masks() && compares_pixels_);
        if (!compares_pixels_) return {};

        if (model_.makes_boxes() && row.ran())
            found = painted({image.found.rbegin(), image.found.rend()}, width, height);
        return judge_pixels(wanted, std::move(found), truth_.classes.background,
                            evaluation_.is_in_millimetres ? row.pixel_size : PixelSize{1, 1}, judgement);
    }

    void sum_precisions() {
        std::vector<std::size_t> order(matches_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::size_t index) { return truth_.images[index].order; });
        for (std::size_t k = 0; k < kinds_.size(); ++k) {
            std::vector<const ImageMatches*> images(order.size());
            std::ranges::transform(order, images.begin(), [&](std::size_t index) { return &matches_[index][k]; });
            AveragePrecision figures(images, kinds_[k].method);
            if (kinds_[k].key == nullptr) {
                evaluation_.ultralytics_boxes = std::move(figures);
            } else {
                evaluation_.precisions.push_back({kinds_[k].key, kinds_[k].title, std::move(figures)});
            }
        }
    }

    Evaluation& evaluation_;
    const RunResults& run_;
    Truth& truth_;
    const JudgedModel& model_;
    const Row& usual_;

    std::size_t outlined_ = 0, plain_ = 0;  ///< True objects.
    bool has_box_masks_ = false, has_true_points_ = false, compares_pixels_ = false;
    std::vector<NamedPoint> model_points_;  ///< Those of any one box, for their count and their names.
    std::vector<double> sigmas_;
    Similarity shape_ = Similarity::box;
    std::vector<PrecisionKind> kinds_;
    std::vector<std::vector<ImageMatches>> matches_;  ///< For each row and each of those.
};

void note_precision(Evaluation& evaluation, const AveragePrecision& boxes, const ObjectCounts& objects) {
    // Without names, that is the sign of label files that count the classes in another order than the model.
    std::uint64_t found = 0;
    for (const auto& [ids, count] : objects.pairs)
        found += ids.first != no_answer && ids.second != no_answer ? count : 0;
    const std::uint64_t as_another = found - objects.totals().matched;
    if (evaluation.truth.kind == LabelKind::yolo && evaluation.truth.name_files.empty() && 2 * as_another > found) {
        evaluation.notes.push_back(cat("Found only as another class: ", as_another, " of ", counted(found, "true box"),
                                       " that the model finds. If the label files count the classes in another order "
                                       "than the model, give --names FILE."));
    }
    if (boxes.lowest_score > 0.1) {
        evaluation.notes.emplace_back(
            "No box scores under 0.1, so the recipe's threshold may cut these figures short. "
            "Published mAP comes from a threshold of about 0.001.");
    }
    if (boxes.left_out > 0) {
        evaluation.notes.push_back(
            "AP and AR take the best 100 boxes of a class in an image, as COCO does. That leaves out " +
            counted(boxes.left_out, "box") + '.');
    }
}

}  // namespace

void judge_places(Evaluation& evaluation, const EvalFlags& flags) {
    PlaceJudge(evaluation, flags).judge();
    if (evaluation.objects && !evaluation.precisions.empty())
        note_precision(evaluation, evaluation.precisions[0].figures, *evaluation.objects);
}

}  // namespace sconce::cli
