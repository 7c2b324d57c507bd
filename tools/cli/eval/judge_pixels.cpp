#include "eval/judge_pixels.hpp"

namespace sconce::cli {

PairCounts judge_pixels(const ClassMask& truth, ClassMask found, int background, PixelSize pixel,
                        ImageJudgement& image) {
    const bool has_answer = !found.ids.empty();
    PairCounts counts;
    std::map<int, std::array<double, 2>> shared_and_sum;
    double either = 0;
    for (const auto& [ids, count] : count_pairs(truth, has_answer ? found : truth)) {
        if (ids.first == ignored_pixel) continue;
        const int answer = has_answer ? ids.second : no_answer;
        counts[{ids.first, answer}] += count;
        for (const int id : {ids.first, answer}) shared_and_sum[id][1] += static_cast<double>(count);
        if (ids.first == answer) shared_and_sum[answer][0] = static_cast<double>(count);
        if (ids.first != background || (has_answer && answer != background)) either += static_cast<double>(count);
    }
    shared_and_sum.erase(background);
    shared_and_sum.erase(no_answer);
    if (either == 0) return counts;

    for (std::size_t i = 0; i < found.ids.size(); ++i)
        found.ids[i] = truth.ids[i] == ignored_pixel ? ignored_pixel : found.ids[i];
    const std::map<int, SurfaceDistance> distances = surface_distances(truth, found, background, pixel);
    double shared = 0;
    double sum = 0;
    for (const auto& [id, pixels] : shared_and_sum) {
        shared += pixels[0];
        sum += pixels[1];
        ClassAgreement& agreement = image.classes.emplace_back(ClassAgreement{id, 2 * pixels[0] / pixels[1]});
        if (!distances.contains(id)) continue;
        const SurfaceDistance& own = agreement.distance.emplace(distances.at(id));
        const SurfaceDistance all = image.distance.value_or(SurfaceDistance());
        const auto classes = static_cast<double>(distances.size());
        image.distance = {std::max(all.hausdorff, own.hausdorff), all.hausdorff95 + own.hausdorff95 / classes,
                          all.mean + own.mean / classes};
    }
    image.iou = shared / either;
    image.dice = 2 * shared / sum;
    return counts;
}

ImageMeans means_of(const std::vector<ImageJudgement>& images) {
    ImageMeans means;
    std::vector<double> dice;
    SurfaceDistance sum;
    for (const ImageJudgement& image : images) {
        if (image.dice) means.dice += dice.emplace_back(*image.dice);
        if (!image.distance) continue;
        ++means.with_distance;
        sum = {sum.hausdorff + image.distance->hausdorff, sum.hausdorff95 + image.distance->hausdorff95,
               sum.mean + image.distance->mean};
    }
    std::ranges::sort(dice);
    means.images = dice.size();
    means.dice /= static_cast<double>(dice.size());
    means.median_dice = dice.empty() ? means.dice : (dice[dice.size() / 2] + dice[(dice.size() - 1) / 2]) / 2;
    const auto count = static_cast<double>(means.with_distance);
    means.distance = {sum.hausdorff / count, sum.hausdorff95 / count, sum.mean / count};
    return means;
}

}  // namespace sconce::cli
