#include "metrics/average_precision.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>

namespace sconce::cli {
namespace {

constexpr std::size_t most_boxes = 100;  // of one class in one image
constexpr int overlaps = 10;             // 0.5, 0.55 ... 0.95
constexpr int recalls = 101;

struct AreaRange {
    double low, high;
    bool hold(const Bounds& box) const { return box.area() >= low && box.area() <= high; }
};
constexpr AreaRange any_area{0, 1e10};

/// One class in one image.
struct ClassInImage {
    std::vector<Bounds> truth;
    std::vector<const RowItem*> found;  ///< Best first.
    std::size_t left_out = 0;
};

struct ScoredHit {
    double score;
    bool hit;
};

/// Each box takes the free true one that it overlaps most, preferring those within `areas`. A box that takes another,
/// or that is itself outside them and takes none, counts neither way.
void match(const ClassInImage& scene, double least_overlap, AreaRange areas, std::vector<ScoredHit>& attempts) {
    std::vector<bool> taken(scene.truth.size());
    for (const RowItem* item : scene.found) {
        std::optional<std::size_t> best;
        for (const bool within : {true, false}) {
            double overlap = least_overlap;
            for (std::size_t i = 0; i < taken.size(); ++i) {
                if (taken[i] || areas.hold(scene.truth[i]) != within || iou(item->box, scene.truth[i]) < overlap)
                    continue;
                overlap = iou(item->box, scene.truth[i]);
                best = i;
            }
            if (best) break;
        }
        if (best) taken[*best] = true;
        if (areas.hold(best ? scene.truth[*best] : item->box)) attempts.push_back({item->score, best.has_value()});
    }
}

struct FiguresByIou {
    std::array<double, overlaps> precision{}, recall{};
};

FiguresByIou figures_of(const std::vector<ClassInImage>& scenes, AreaRange areas) {
    double wanted = 0;
    for (const ClassInImage& scene : scenes) {
        for (const Bounds& box : scene.truth) wanted += areas.hold(box) ? 1 : 0;
    }
    FiguresByIou figures;
    if (wanted == 0) {
        figures.precision.fill(std::numeric_limits<double>::quiet_NaN());
        figures.recall = figures.precision;
        return figures;
    }
    for (int level = 0; level < overlaps; ++level) {
        std::vector<ScoredHit> attempts;
        // The steps are rounded as numpy.linspace rounds them, which decides the cases that lie on one.
        const double overlap = level == overlaps - 1 ? 0.95 : level * ((0.95 - 0.5) / (overlaps - 1)) + 0.5;
        for (const ClassInImage& scene : scenes) match(scene, overlap, areas, attempts);
        std::ranges::stable_sort(attempts, std::greater(), &ScoredHit::score);

        std::vector<double> precision;  // at each hit, and then the best at that recall or a higher one
        for (std::size_t i = 0; i < attempts.size(); ++i) {
            if (attempts[i].hit)
                precision.push_back(static_cast<double>(precision.size() + 1) / static_cast<double>(i + 1));
        }
        for (std::size_t i = precision.size(); i-- > 1;) precision[i - 1] = std::max(precision[i - 1], precision[i]);
        std::size_t hit = 0;
        for (int step = 0; step < recalls; ++step) {
            while (hit < precision.size() && static_cast<double>(hit + 1) / wanted < step * 0.01) ++hit;
            if (hit < precision.size()) figures.precision[level] += precision[hit] / recalls;
        }
        figures.recall[level] = static_cast<double>(precision.size()) / wanted;
    }
    return figures;
}

double mean(const std::array<double, overlaps>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / overlaps;
}

template <class Range, class Figure>
double mean_where_defined(const Range& classes, Figure figure) {
    double sum = 0;
    double count = 0;
    for (const auto& entry : classes) {
        const double value = std::invoke(figure, entry);
        sum += std::isnan(value) ? 0 : value;
        count += std::isnan(value) ? 0 : 1;
    }
    return sum / count;
}

std::map<int, std::vector<ClassInImage>> scenes_by_class(const RunResults& run, const Truth& truth) {
    // An input that did not run has no size, and its boxes are missed at that of the others.
    const Row& usual = *std::ranges::find_if(run.rows, &Row::ran);
    std::map<int, std::vector<ClassInImage>> all;
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        const Row& row = run.rows[i];
        std::map<int, ClassInImage> scenes;
        for (const TrueBox& box : truth.images[i].boxes)
            scenes[box.id].truth.push_back(box.in_pixels(row.ran() ? row : usual));
        for (const RowItem& item : row.boxes) {
            if (item.stage == run.judged.name) scenes[item.id].found.push_back(&item);
        }
        for (auto& [id, scene] : scenes) {
            std::ranges::stable_sort(scene.found, std::greater(), &RowItem::score);
            scene.left_out = scene.found.size() - std::min(scene.found.size(), most_boxes);
            scene.found.resize(scene.found.size() - scene.left_out);
            all[id].push_back(std::move(scene));
        }
    }
    return all;
}

}  // namespace

AveragePrecision::AveragePrecision(const RunResults& run, const Truth& truth) {
    const auto all = scenes_by_class(run, truth);
    std::map<int, std::string> labels;
    for (const ImageTruth& image : truth.images) {
        for (const TrueBox& box : image.boxes) labels.try_emplace(box.id, box.label);
    }
    for (const auto& [id, scenes] : all) {
        const FiguresByIou figures = figures_of(scenes, any_area);
        ClassPrecision& entry = classes.emplace_back(
            ClassPrecision{id, labels.contains(id) ? labels[id] : run.judged.label(id), 0, 0, mean(figures.precision),
                           figures.precision[0], figures.precision[5], mean(figures.recall)});
        for (const ClassInImage& scene : scenes) {
            entry.truth += scene.truth.size();
            entry.found += scene.found.size() + scene.left_out;
            left_out += scene.left_out;
            if (!scene.found.empty()) lowest_score = std::min(lowest_score, scene.found.back()->score);
        }
    }
    map = mean_where_defined(classes, &ClassPrecision::ap);
    map50 = mean_where_defined(classes, &ClassPrecision::ap50);
    map75 = mean_where_defined(classes, &ClassPrecision::ap75);
    recall = mean_where_defined(classes, &ClassPrecision::recall);
    const auto within = [&](AreaRange areas) {
        return mean_where_defined(all,
                                  [&](const auto& entry) { return mean(figures_of(entry.second, areas).precision); });
    };
    map_small = within({0, 32 * 32});
    map_medium = within({32 * 32, 96 * 96});
    map_large = within({96 * 96, any_area.high});
}

}  // namespace sconce::cli
