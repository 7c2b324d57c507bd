#include <algorithm>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "task/kernels.hpp"
#include "task/map_check.hpp"
#include "task/outputs.hpp"
#include "task/task.hpp"

namespace sconce {
namespace {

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

}  // namespace

std::unique_ptr<Task> make_classify(const Recipe& recipe, Stream& stream) {
    return std::make_unique<Classify>(recipe, stream);
}

}  // namespace sconce
