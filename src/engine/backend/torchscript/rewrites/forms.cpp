// Checks an operator's forms against its plain steps, times them, and runs the one that won.
#include <ATen/ops/full_like.h>

#include <algorithm>
#include <mutex>

#include "base/error.hpp"
#include "libtorch/libtorch.hpp"
#include "torchscript/rewrites/fused.hpp"

namespace sconce::rewrites {
namespace {

using Inputs = std::vector<c10::IValue>;
using Answer = std::vector<at::Tensor>;

std::string describe(std::span<const c10::IValue> inputs) {
    std::string text;
    for (const c10::IValue& input : inputs) {
        if (!input.isTensor() || !input.toTensor().defined() || input.toTensor().layout() != c10::kStrided) {
            text += c10::str(' ', input.isTensor() ? "tensor" : c10::str(input));
            continue;
        }
        const at::Tensor& tensor = input.toTensor();
        text += cat(' ', c10::toString(tensor.scalar_type()), ' ', join(tensor.sizes(), "x"), " by ",
                    join(tensor.strides(), ","));
    }
    return text;
}

Answer answer_of(const Operator& run, Inputs inputs) {
    const c10::IValue result = run(inputs);
    return result.isTensor() ? Answer{result.toTensor()} : result.toTensorVector();
}

/// The inputs as they are, and then with each tensor in turn full of NaN. A form that made 0 of NaN, as a fused ReLU
/// may, would hide an overflow.
std::vector<Inputs> trials_for(std::span<const c10::IValue> given) {
    std::vector<Inputs> trials{Inputs(given.begin(), given.end())};
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (!given[i].isTensor() || !given[i].toTensor().is_floating_point()) continue;
        trials.emplace_back(given.begin(), given.end())[i] = at::full_like(given[i].toTensor(), NAN);
    }
    return trials;
}

std::string why_wrong(const at::Tensor& expected, const at::Tensor& found, double tolerance) {
    if (found.scalar_type() != expected.scalar_type() || !found.sizes().equals(expected.sizes()))
        return "it gives another type or shape";
    if (!found.isnan().equal(expected.isnan())) return "it does not give NaN where the plain form does";
    const at::Tensor wanted = expected.to(c10::kFloat).nan_to_num(0, 0, 0);
    const auto error = found.to(c10::kFloat).nan_to_num(0, 0, 0).sub(wanted).norm().item<double>();
    const auto size = wanted.norm().item<double>();
    const bool matches = error <= tolerance * size && found.isinf().equal(expected.isinf());
    return matches ? "" : cat("it differs by ", rounded(100 * error / size), '%');
}

class FormChooser {
public:
    FormChooser(Forms forms, std::shared_ptr<FormChoices> choices, double tolerance)
        : forms_(std::move(forms)), choices_(std::move(choices)), tolerance_(tolerance) {}

    static const Operator& usual(const Forms& forms) { return forms.first_is_usual ? forms.own[0].run : forms.plain; }

    /// A new shape may wait for the stream, which no capture meets: a plain run of the same shapes comes before it.
    const Operator& form_for(std::span<const c10::IValue> inputs) {
        const std::string place = forms_.what + describe(inputs);
        const std::lock_guard lock(mutex_);
        if (const auto found = chosen_.find(place); found != chosen_.end()) return found->second;
        const std::optional<FormChoice> known = choices_->find(place);
        Operator form = known ? restore(*known, inputs) : nullptr;
        if (!form && choices_->begin_trial()) form = choose(place, inputs);
        if (!form && !known) return usual(forms_);
        if (!form) form = usual(forms_);
        return chosen_[place] = std::move(form);
    }

private:
    /// The first is the plain one.
    std::vector<Form> all_forms(std::span<const c10::IValue> inputs, const FormChoice* known) const {
        std::vector<Form> all{{"plain", forms_.plain}};
        all.insert(all.end(), forms_.own.begin(), forms_.own.end());
        if (forms_.planned) std::ranges::move(forms_.planned(inputs, known), std::back_inserter(all));
        return all;
    }

    /// Null if there is no such form any more.
    Operator restore(const FormChoice& choice, std::span<const c10::IValue> inputs) const {
        for (Form& form : all_forms(inputs, &choice)) {
            if (form.name == choice.form) return std::move(form.run);
        }
        return nullptr;
    }

    /// Empty if it gives the answers of the plain form, which has run without an error.
    std::string why_unfit(const Form& form, const std::vector<Inputs>& trials, const std::vector<Answer>& answers) const
        try {
        for (std::size_t trial = 0; trial < trials.size(); ++trial) {
            const Answer found = answer_of(form.run, trials[trial]);
            for (std::size_t i = 0; i < found.size(); ++i) {
                if (std::string why = why_wrong(answers[trial].at(i), found[i], tolerance_); !why.empty()) return why;
            }
        }
        return "";
    } catch (...) {
        if (Stream::current().device().is_lost()) throw;
        return current_cause();
    }

    /// Null if the trials cannot be run, as when they do not fit in memory.
    Operator choose(const std::string& place, std::span<const c10::IValue> inputs) try {
        const std::vector<Inputs> trials = trials_for(inputs);
        std::vector<Answer> answers;
        answers.reserve(trials.size());
        for (const Inputs& trial : trials) answers.push_back(answer_of(forms_.plain, trial));

        FormChoice choice;
        std::vector<Form> fit;
        for (Form& form : all_forms(inputs, nullptr)) {
            if (std::string why = fit.empty() ? "" : why_unfit(form, trials, answers); !why.empty()) {
                choice.trials.push_back({form.name, 0, std::move(why)});
            } else {
                fit.push_back(std::move(form));
            }
        }
        std::vector<std::function<void()>> calls;
        calls.reserve(fit.size());
        for (const Form& form : fit) calls.emplace_back([&] { answer_of(form.run, trials[0]); });
        const std::vector<double> times = time_calls(Stream::current(), calls, 3);
        for (std::size_t i = 0; i < fit.size(); ++i) choice.trials.push_back({fit[i].name, times[i], ""});

        Form& best = fit[static_cast<std::size_t>(std::ranges::min_element(times) - times.begin())];
        choice.form = best.name;
        if (best.plan) choice.plan = best.plan();
        choices_->keep(place, std::move(choice));
        return std::move(best.run);
    } catch (...) {
        if (Stream::current().device().is_lost()) throw;
        return nullptr;
    }

    Forms forms_;
    std::shared_ptr<FormChoices> choices_;
    double tolerance_;
    std::mutex mutex_;
    std::map<std::string, Operator> chosen_;
};

}  // namespace

Operator fastest_of(Forms forms, const std::shared_ptr<FormChoices>& choices, double tolerance) {
    if (!choices) return FormChooser::usual(forms);
    return [chooser = std::make_shared<FormChooser>(std::move(forms), choices, tolerance)](
               std::span<c10::IValue> inputs) { return chooser->form_for(inputs)(inputs); };
}

}  // namespace sconce::rewrites
