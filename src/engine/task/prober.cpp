#include "task/prober.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sconce {

void ValueRange::add(std::span<const float> values) {
    for (const float value : values) {
        if (!(value < INFINITY)) continue;
        lowest = std::min(lowest, value);
        highest = std::max(highest, value);
        whole = whole && value == std::floor(value);
        has_one = has_one || value == 1;
        ++count;
    }
}

std::string ValueRange::text() const { return cat("from ", rounded(lowest), " to ", rounded(highest)); }

bool adds_up(std::span<const float> values, std::int64_t channels, std::int64_t inner, double total, bool half) {
    for (std::int64_t point = 0; point < std::ssize(values) / channels; ++point) {
        const float* first = values.data() + point / inner * channels * inner + point % inner;
        double sum = 0;
        for (std::int64_t channel = 0; channel < channels; ++channel) sum += first[channel * inner];
        if (!(std::abs(sum - total) <= total * (half ? 1e-2 : 1e-3))) return false;
    }
    return !values.empty();
}

ValueRange Prober::range_of(const Tensor& tensor) const {
    ValueRange spread;
    spread.add(read(tensor));
    return spread;
}

void refuse_second_activation(const Recipe& recipe, const Tensor& output) {
    fail(SCONCE_ERROR_RECIPE, "the network's \"", output.name,
         "\" holds probabilities already, and output.activation would apply ",
         recipe.output.activation == Activation::softmax ? "softmax" : "a sigmoid",
         R"( to them. Change it in the recipe to "output": {"activation": "none"})");
}

}  // namespace sconce
