#include <algorithm>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "task/classify/top_k.hpp"
#include "task/definition.hpp"
#include "task/map_check.hpp"
#include "task/outputs.hpp"
#include "task/score_kinds.hpp"

namespace sconce {
namespace {

/// Whether each image's values lie along one axis.
bool is_list(const Tensor& tensor) {
    const Shape& shape = tensor.shape;
    return is_float(tensor) && count_of(tensor) > 0 &&
           (shape.empty() || std::count_if(shape.begin() + 1, shape.end(), [](auto size) { return size > 1; }) <= 1);
}

Tensor class_scores(const Tensors& outputs, const Recipe& recipe, int batch) {
    const auto has_the_labels = [&](const Tensor& one) { return count_of(one) == std::ssize(recipe.labels); };
    const Tensor& output = main_output(outputs, main_role(recipe, is_list, has_the_labels));
    Tensor scores = output;
    while (scores.shape.size() < 2) scores = scores.with_axis(batch == 1 ? 0 : scores.shape.size());
    if (!is_list(scores) || scores.shape[0] != batch || count_of(scores) > INT32_MAX)
        refuse_output(output, recipe, "floating-point scores of shape [images, classes]");
    while (scores.shape.size() > 2) scores = scores.without_axis(scores.shape[1] == 1 ? 1 : 2);
    return scores;
}

class Classify final : public Task {
public:
    Classify(const Recipe& recipe, Stream& stream) : recipe_(recipe), stream_(stream) {}

    Tensors reduce(const Tensors& outputs, int batch) override {
        const Tensor logits = class_scores(outputs, recipe_, batch);
        const Shape& shape = logits.shape;
        check_labels(recipe_, shape[1]);

        // Each Ranked is stored as three 32-bit words.
        const Shape words{batch, std::min<std::int64_t>(recipe_.output.top, shape[1]), 3};
        Tensor ranked{"ranked", Type::int32, words, dense_strides(words),
                      stream_.allocate(dense_bytes(Type::int32, words))};
        if (logits.type == Type::float16) {
            rank<Half>(logits, ranked);
        } else {
            rank<float>(logits, ranked);
        }
        return {ranked};
    }

    Finish fetch(const Tensors& entry, const Placement& /*placement*/, const HostMemory& memory) override {
        const auto count = static_cast<std::size_t>(entry[0].shape[1]);
        const HostBuffer host = memory(count * sizeof(Ranked), Purpose::scratch);
        stream_.download(host.bytes.data(), entry[0].data.get(), host.bytes.size());
        return
            [this, ranked = std::span(reinterpret_cast<const Ranked*>(host.bytes.data()), count)](ResultBlock& result) {
                std::vector<Item>& classes = result.classes.emplace();
                if (std::isnan(ranked[0].score))
                    fail(SCONCE_ERROR_INFERENCE, "the network's scores hold NaN or infinity");
                confirm(ranked);
                for (const auto& [id, score, value] : ranked) {
                    // JSON has no infinity, and a class that is ruled out is not among the best.
                    if (std::isfinite(score))
                        classes.push_back({.id = id, .label = label_of(recipe_, id), .score = score});
                }
            };
    }

private:
    void confirm(std::span<const Ranked> ranked) const {
        // Classes that are all level at zero look the same under any activation.
        if (ranked.size() > 1 && ranked.front().value == 0 && ranked.back().value == 0) return;
        const Interval usual = interval_for(recipe_.output.expected);
        const bool leaves =
            std::any_of(ranked.begin(), ranked.end(), [&](const Ranked& one) { return !usual.holds(one.value); });
        confirm_values(recipe_, leaves, std::ssize(ranked));
    }

    template <class T>
    void rank(const Tensor& logits, const Tensor& ranked) {
        launch_teams(
            stream_, static_cast<int>(logits.shape[0]),
            TopK<T>{logits.as<T>(), logits.strides[0], logits.strides[1], static_cast<int>(logits.shape[1]),
                    static_cast<int>(ranked.shape[1]), activation_for(recipe_, logits.shape[1]), ranked.as<Ranked>()});
    }

    const Recipe& recipe_;
    Stream& stream_;
};

void settle_scores(Recipe& recipe, ScoreKind kind, bool is_proven, const Tensor& scores) {
    settle_activation(recipe, kind, is_proven, scores);
    // Rules may count on a classifier's scores adding up to 1, unless this is set.
    if (recipe.output.activation == Activation::none && kind != ScoreKind::exclusive) recipe.output.multi_label = true;
}

void settle(Recipe& recipe, const Prober& prober) {
    const MapOf scores_of = [&](const Tensors& outputs) { return class_scores(outputs, recipe, 1); };
    const Tensor scores = scores_of(prober.first);
    recipe.output.tensor = scores.name;
    check_labels(recipe, scores.shape[1]);
    settle_scores(recipe, find_kind(recipe, prober, scores_of), prober.proven_kind(scores) != ScoreKind::open, scores);
}

void settle_untried(Recipe& recipe, ScoreKind proven) {
    settle_scores(recipe, proven, true, {.name = recipe.output.tensor.empty() ? "output" : recipe.output.tensor});
}

Guess guess(const Prober& prober) {
    const Shape& shape = usual_output(prober.first, {}).shape;
    const auto axes = std::count_if(shape.begin(), shape.end(), [](std::int64_t size) { return size != 1; });
    return {shape.size() <= 4 && axes <= 1 ? Guess::shape : Guess::none};
}

}  // namespace

const TaskDefinition classify_task{
    .make = construct<Classify>, .settle = settle, .settle_untried = settle_untried, .guess = guess};

}  // namespace sconce
