#include "metrics/confusion.hpp"

namespace sconce::cli {

Confusion::Confusion(const PairCounts& counts, std::optional<int> background) {
    std::map<int, std::size_t> places;
    for (const auto& entry : counts) places.insert({{entry.first.first, 0}, {entry.first.second, 0}});
    places.erase(no_answer);
    for (auto& [id, place] : places) {
        place = classes.size();
        classes.push_back({id});
    }
    places[no_answer] = classes.size();

    matrix.assign(classes.size(), std::vector<std::uint64_t>(classes.size() + 1));
    std::vector<double> found(classes.size() + 1);
    double all = 0;
    for (const auto& [pair, count] : counts) {
        matrix[places[pair.first]][places[pair.second]] = count;
        classes[places[pair.first]].truth += count;
        found[places[pair.second]] += static_cast<double>(count);
        all += static_cast<double>(count);
    }
    double averaged = 0;
    for (std::size_t i = 0; i < classes.size(); ++i) {
        ClassFigures& figures = classes[i];
        const auto right = static_cast<double>(matrix[i][i]);
        const auto truth = static_cast<double>(figures.truth);
        figures.precision = right / found[i];
        figures.recall = right / truth;
        figures.iou = right / (truth + found[i] - right);
        figures.dice = 2 * right / (truth + found[i]);
        accuracy += right;
        if (figures.id == background) continue;
        ++averaged;
        mean_iou += figures.iou;
        mean_dice += figures.dice;
    }
    accuracy /= all;
    mean_iou /= averaged;
    mean_dice /= averaged;
}

}  // namespace sconce::cli
