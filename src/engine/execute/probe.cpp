#include "execute/probe.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "memory/kernel.hpp"

namespace sconce {
namespace {

template <class T>
void upload_images(Stream& stream, const Tensor& images, const InputRecipe& input, const Picture& level) {
    const Shape& shape = images.shape;
    const Shape& strides = images.strides;
    std::vector<T> values(dense_bytes(Type::uint8, shape));
    for (std::int64_t plane = 0; plane < shape[0] * shape[1]; ++plane) {
        const std::int64_t image = plane / shape[1];
        const std::int64_t channel = plane % shape[1];
        const std::int64_t color = channel % input.channels();
        const float mean = input.mean.at(static_cast<std::size_t>(color));
        const float deviation = input.std.at(static_cast<std::size_t>(color));
        // A reference is the image's negative, so that it differs from it and still moves with it.
        const auto pixel = [&](std::int64_t x, std::int64_t y) {
            return channel == color ? level(x, y, color, image) : 255 - level(x, y, color, image);
        };
        for (std::int64_t y = 0; y < shape[2]; ++y) {
            T* row = values.data() + image * strides[0] + channel * strides[1] + y * strides[2];
            for (std::int64_t x = 0; x < shape[3]; ++x)
                store(row + x * strides[3], (pixel(x, y) / 255 - mean) / deviation);
        }
    }
    stream.upload(images.data.get(), std::as_bytes(std::span(values)));
}

void fill_inputs(const LoadedModel& model, Stream& stream, const Tensors& inputs, const Picture& level) {
    for (const Tensor& input : inputs) {
        if (model.recipe.input) {
            fill_images(model, stream, input, level);
            continue;
        }
        std::vector<float> values(dense_bytes(Type::uint8, input.shape));
        std::int64_t at = 0;
        for (float& value : values) value = level(at++, 0, 0, 0) / 255;
        stream.upload(input.data.get(), std::as_bytes(std::span(values)));
    }
}

/// The columns of an output that is a detector's best rows in order of score. Zero for any other.
std::size_t ranked_columns(const LoadedModel& model, std::size_t output) {
    constexpr std::int64_t most_rows = 1000;
    const std::optional<Layout> layout = model.recipe.output.layout;
    if ((layout != Layout::end_to_end && layout != Layout::rt_detr) || output >= model.outputs.size()) return 0;
    const Shape& shape = model.outputs[output].shape;
    return shape.size() == 3 && shape[1] <= most_rows && shape[2] >= 6 ? static_cast<std::size_t>(shape[2]) : 0;
}

/// Rounding swaps rows whose scores are close, and may swap the last of them for others. So each row of `expected`
/// gets the nearest one of `found`. One that is as weak as the last, and has no row near it, is taken as it is.
std::vector<float> match_rows(const std::vector<float>& expected, const std::vector<float>& found, std::size_t columns,
                              double limit) {
    constexpr std::size_t score = 4;
    const auto row = [&](const std::vector<float>& table, std::size_t at) {
        return std::span(table).subspan(at, columns);
    };
    std::vector<float> matched;
    std::size_t excused = 0;
    for (std::size_t at = 0; at < expected.size(); at += columns) {
        const std::span<const float> wanted = row(expected, at);
        std::span<const float> nearest = row(found, at);
        double least = relative_difference(wanted, nearest);
        for (std::size_t other = 0; other < found.size() && least > 0; other += columns) {
            const double difference = relative_difference(wanted, row(found, other));
            if (difference < least) nearest = row(found, other);
            least = std::min(least, difference);
        }
        const bool is_weakest = wanted[score] <= expected[expected.size() - columns + score] * (1 + limit);
        if (least > limit && is_weakest && ++excused * columns * 4 <= expected.size()) nearest = wanted;
        matched.insert(matched.end(), nearest.begin(), nearest.end());
    }
    return matched;
}

}  // namespace

ProbeSize probe_size(const InputRecipe& input) {
    if (input.width == 0) return {256, 256, true};
    return {static_cast<std::uint32_t>(input.width), static_cast<std::uint32_t>(input.height), input.size_is_guessed};
}

std::uint8_t probe_level(std::int64_t x, std::int64_t y, std::int64_t channel, int seed) {
    const std::int64_t ramp = (x * (1 + seed % 3) + y * (2 + seed % 5) + channel * 61 + std::int64_t{seed} * 97) % 384;
    const auto point = static_cast<std::uint32_t>(x * 7919 + y * 104729 + channel * 31 + seed);
    const std::uint32_t noise = (point * point * 2654435761U) >> 26;
    // Four seeds in a row give full contrast, and then a bright, a dark and a pale picture.
    const std::int64_t level = std::min(ramp, 383 - ramp) + noise;
    const std::array<std::int64_t, 4> tones{64 + level / 2, level, 85 + level * 2 / 3, level / 2};
    return static_cast<std::uint8_t>(tones.at(static_cast<std::size_t>(seed) % tones.size()));
}

Tensors allocate_probe(const LoadedModel& model, Stream& stream, int batch) {
    if (model.recipe.input) {
        const ProbeSize size = probe_size(*model.recipe.input);
        return {model.allocate_images(stream, batch, size.width, size.height)};
    }
    Tensors inputs;
    for (const Shape& shape : model.recipe.warm_up) {
        inputs.push_back(
            {"", Type::float32, shape, dense_strides(shape), stream.allocate(dense_bytes(Type::float32, shape))});
    }
    return inputs;
}

void fill_images(const LoadedModel& model, Stream& stream, const Tensor& images, const Picture& level) {
    (images.type == Type::float16 ? upload_images<Half> : upload_images<float>)(stream, images, *model.recipe.input,
                                                                                level);
}

void fill_probe(const LoadedModel& model, Stream& stream, const Tensors& inputs, int seed) {
    fill_inputs(model, stream, inputs, [seed](auto x, auto y, auto channel, auto image) {
        return static_cast<float>(probe_level(x, y, channel, seed + static_cast<int>(image)));
    });
}

void fill_probe(const LoadedModel& model, Stream& stream, const Tensors& inputs, const ProbeLevels& levels) {
    fill_inputs(model, stream, inputs,
                [&](auto x, auto y, auto channel, auto /*image*/) { return levels(x, y, channel); });
}

Values run_probe(const LoadedModel& model, Stream& stream, int batch, int seed) {
    const Tensors inputs = allocate_probe(model, stream, batch);
    fill_probe(model, stream, inputs, seed);
    return read_values(model.network->run(inputs, model.form()));
}

double relative_difference(std::span<const float> expected, std::span<const float> found) {
    double error = 0;
    double size = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const double value = found[i];
        if (std::isfinite(expected[i]) != std::isfinite(value)) return INFINITY;
        if (!std::isfinite(value)) continue;
        error += (value - expected[i]) * (value - expected[i]);
        size += double{expected[i]} * expected[i];
    }
    return error == 0 ? 0 : std::sqrt(error / size);
}

std::string disagreement(const LoadedModel& model, const Values& expected, const Values& found) {
    const double limit = model.settings.is_coarse() ? 2e-2 : 1e-3;
    const auto same_size = [](const auto& a, const auto& b) { return a.size() == b.size(); };
    if (!std::equal(expected.begin(), expected.end(), found.begin(), found.end(), same_size))
        return "its outputs have other sizes";
    for (std::size_t output = 0; output < expected.size(); ++output) {
        double share = relative_difference(expected[output], found[output]);
        const std::size_t columns = share > limit ? ranked_columns(model, output) : 0;
        if (columns > 0 && expected[output].size() % columns == 0)
            share = relative_difference(expected[output], match_rows(expected[output], found[output], columns, limit));
        if (std::isinf(share)) return "only one of them gives NaN or infinity, or only zeros";
        if (share > limit) return cat("output ", output, " differs by ", std::round(share * 1000) / 10, '%');
    }
    return "";
}

std::string why_unproven(const LoadedModel& model, const Values& one, const Values& other) {
    if (one == other) return "its outputs are the same for different made-up images";
    for (std::size_t i = 0; i < std::min({one.size(), other.size(), model.outputs.size()}); ++i) {
        const bool is_blank = std::ranges::all_of(one[i], [](float value) { return value == 0; }) && one[i] == other[i];
        if (is_blank && model.outputs[i].type != Type::int64)
            return cat("its \"", model.outputs[i].name, "\" is empty for made-up images");
    }
    return "";
}

}  // namespace sconce
