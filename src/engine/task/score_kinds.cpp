#include "task/score_kinds.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

class KindFinder {
public:
    KindFinder(const Recipe& recipe, const Prober& prober, MapOf view)
        : recipe_(recipe),
          prober_(prober),
          view_(std::move(view)),
          tensor_(view_(prober.first)),
          channels_(tensor_.shape[1]),
          proven_(prober.proven_kind(tensor_)),
          may_be_ids_(recipe_.task.has(gives::mask) && channels_ == 1 && recipe_.output.class_ids != false) {}

    ScoreKind kind() {
        if (proven_ == ScoreKind::ids && !may_be_ids_)
            refuse("holds class ids, but the task needs a score for each class");
        if (proven_ != ScoreKind::logits && proven_ != ScoreKind::open) return proven_;
        add(tensor_);
        if (proven_ == ScoreKind::open && channels_ > 1 && adds_up_always()) return ScoreKind::exclusive;
        if (const std::optional<Activation> stated = recipe_.output.activation) {
            if (stated == Activation::none) return without_activation();
            return !is_proven() && is_bounded() && seen_.fills_unit() ? ScoreKind::independent : ScoreKind::logits;
        }
        if (seen_.count == 0) return ScoreKind::open;
        return by_range();
    }

private:
    bool is_proven() const { return proven_ != ScoreKind::open; }

    void add(const Tensor& tensor) {
        const std::vector<float> values = prober_.read(tensor);
        seen_.add(values);
        if (first_.empty()) first_ = values;
        varies_ = varies_ || values != first_;
        const std::int64_t inner = std::ssize(values) / channels_;
        adds_up_ = adds_up_ && seen_.within(-0.25F, 1.25F) && adds_up(values, channels_, inner, 1, prober_.half);
        is_percent_ = is_percent_ && seen_.lowest >= 0 && adds_up(values, channels_, inner, 100, prober_.half);
    }

    void add(ProbeImage scene) {
        if (std::find(tried_.begin(), tried_.end(), scene) != tried_.end()) return;
        tried_.push_back(scene);
        if (const Tensors outputs = prober_.run(scene); !outputs.empty()) add(view_(outputs));
    }

    bool adds_up_always() {
        if (recipe_.output.activation == Activation::none) return adds_up_;
        for (const ProbeImage scene : {ProbeImage::ramps, ProbeImage::patches}) {
            if (adds_up_ || is_percent_) add(scene);
        }
        if (is_percent_ && !recipe_.output.activation)
            refuse(cat("adds up to 100. To have its values as they are, ", add_line(R"("activation": "none")")));
        return adds_up_;
    }

    bool are_whole() const { return may_be_ids_ && !is_proven() && seen_.whole && seen_.lowest >= 0; }

    ScoreKind without_activation() const {
        if (are_whole() && (seen_.highest > 1 || recipe_.labels.size() > 2) && fit_the_labels()) return ScoreKind::ids;
        const bool scores_regions = recipe_.task.has(gives::mask) && recipe_.output.regions;
        if (scores_regions && proven_ == ScoreKind::logits && !seen_.in_unit()) {
            refuse(cat("holds logits ", seen_.text(),
                       R"(, which "activation": "none" would take for the regions' probabilities. )",
                       "Remove output.activation from the recipe"));
        }
        return ScoreKind::independent;
    }

    bool fit_the_labels() const {
        if (recipe_.labels.empty()) return seen_.has_one && seen_.highest < max_classes;
        return seen_.highest < static_cast<float>(std::max<std::size_t>(recipe_.labels.size(), 2));
    }

    template <class Holds>
    bool holds_far_out(const Holds& holds) {
        for (const ProbeImage scene : {ProbeImage::far_below, ProbeImage::far_above}) {
            if (holds()) add(scene);
        }
        return holds();
    }

    bool is_bounded() {
        return holds_far_out([&] { return seen_.in_unit(); });
    }

    /// As cosines and a tanh are.
    bool is_narrow() {
        return !is_proven() && holds_far_out([&] { return seen_.within(-1.001F, 1.001F); }) && varies_;
    }

    /// As probabilities in percent or in levels are.
    bool is_scaled() {
        if (is_proven() || !holds_far_out([&] { return seen_.within(0, 255.1F); })) return false;
        return varies_ && seen_.lowest < 1 && (std::abs(seen_.highest - 100) < 1 || seen_.highest > 254);
    }

    /// Probabilities stay between 0 and 1 whatever the picture. Logits leave that range for some picture.
    ScoreKind by_range() {
        for (const ProbeImage scene : {ProbeImage::ramps, ProbeImage::patches}) {
            if (seen_.in_unit() || are_whole()) add(scene);
        }
        if (channels_ == 1) {
            for (const ProbeImage scene : {ProbeImage::dark, ProbeImage::light}) {
                if (seen_.in_unit() && !(are_whole() && seen_.highest > 0)) add(scene);
            }
            if (are_whole() && seen_.highest > 0) return whole_numbers();
            // A sigmoid would put every image's value above 0.5.
            if (!is_proven() && seen_.fills_unit()) return ScoreKind::independent;
        }
        if (is_bounded()) {
            if (!recipe_.task.has(gives::mask) && channels_ > 1 && seen_.within(0, 0)) return ScoreKind::open;
            if (is_proven() != seen_.fills_unit()) return is_proven() ? ScoreKind::logits : ScoreKind::independent;
        } else if (is_narrow()) {
            if (recipe_.task.has(gives::mask)) return ScoreKind::narrow_logits;
        } else if (!is_scaled()) {
            return ScoreKind::logits;
        }
        refuse(cat("has values ", seen_.text(), " in every trial, and its graph does not show what they are. ",
                   activation_advice(channels_),
                   are_whole() ? cat(". If they are class ids, ", add_line(R"("class_ids": true)")) : ""));
    }

    ScoreKind whole_numbers() const {
        if (fit_the_labels()) return ScoreKind::ids;
        if (!seen_.has_one && !recipe_.labels.empty() && recipe_.labels.size() <= 2) return ScoreKind::logits;
        refuse(cat("has only whole numbers, ", seen_.text(), ". If they are class ids, give a label for each and ",
                   add_line(R"("class_ids": true)"), ". If they are logits, ", add_line(R"("activation": "sigmoid")")));
    }

    [[noreturn]] void refuse(const std::string& text) const {
        fail(SCONCE_ERROR_RECIPE, "the network's \"", tensor_.name, "\" ", text);
    }

    const Recipe& recipe_;
    const Prober& prober_;
    MapOf view_;
    Tensor tensor_;
    std::int64_t channels_;
    ScoreKind proven_;
    bool may_be_ids_;

    ValueRange seen_;
    std::vector<float> first_;
    bool varies_ = false, adds_up_ = true, is_percent_ = true;
    std::vector<ProbeImage> tried_;
};

}  // namespace

ScoreKind find_kind(const Recipe& recipe, const Prober& prober, const MapOf& scores_of) {
    return KindFinder(recipe, prober, scores_of).kind();
}

void settle_activation(Recipe& recipe, ScoreKind kind, bool is_proven, const Tensor& tensor) {
    OutputRecipe& output = recipe.output;
    const bool activates = output.activation && output.activation != Activation::none;
    if (kind == ScoreKind::ids) {
        if (activates) {
            fail(SCONCE_ERROR_RECIPE, "the network's \"", tensor.name,
                 "\" holds class ids, which take no activation. Remove output.activation from the recipe");
        }
        output.class_ids = true;
    } else if (kind == ScoreKind::open) {
        if (!output.activation) output.expected = Expected::logits;
    } else if (kind != ScoreKind::logits) {
        if (activates) refuse_second_activation(recipe, tensor);
        if (!output.activation && !is_proven) output.expected = Expected::probabilities;
        output.activation = Activation::none;
    }
}

}  // namespace sconce
