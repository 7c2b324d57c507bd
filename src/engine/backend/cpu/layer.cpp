#include "cpu/layer.hpp"

#include <algorithm>

#include "cpu/processor.hpp"
#include "os/process.hpp"

namespace sconce::cpu {
namespace {

std::int64_t pieces(std::int64_t whole, std::int64_t piece) { return (whole + piece - 1) / piece; }

/// Blocks of at most `most` places: as few as give each thread the same number of shares.
std::int64_t count_blocks(std::int64_t places, int most, std::int64_t parts, int threads) {
    std::int64_t blocks = pieces(places, most);
    const auto is_uneven = [&] { return blocks * parts < 4 * threads && blocks * parts % threads != 0; };
    while (is_uneven() && places / (blocks + 1) >= register_rows) ++blocks;
    return blocks;
}

/// The inputs from the first group that a vector of outputs touches up to the end of the last.
std::pair<int, int> inputs_of(const Weights& weights, int first_output, int lanes) {
    const int outputs = weights.outputs / weights.groups;
    return {first_output / outputs * weights.inputs,
            ((std::min(first_output + lanes, weights.outputs) - 1) / outputs + 1) * weights.inputs};
}

}  // namespace

const Routines* best_routines() {
    static const Routines* const best = [] {
        const std::string cap = os::environment("ATEN_CPU_CAPABILITY");
        const std::string_view widest = widest_instructions();
        return cap == "default" ? nullptr : routines_for(cap == "avx2" && !widest.empty() ? "AVX2" : widest);
    }();
    return best;
}

const Routines* routines_for([[maybe_unused]] std::string_view instructions) {
#ifdef SCONCE_WITH_AVX
    if (instructions == "AVX512") return &avx512;
    if (instructions == "AVX2") return &avx2;
#endif
    return nullptr;
}

Layer::Layer(const Routines& routines, const Weights& weights, Window down, Window across, bool depthwise,
             const Allocate& allocate)
    : routines_(routines),
      down_(down),
      across_(across),
      depthwise_(depthwise),
      groups_(weights.groups),
      inputs_(depthwise ? weights.outputs : weights.inputs * groups_),
      outputs_(weights.outputs),
      narrow_groups_(groups_ > 1 && inputs_ == outputs_ && outputs_ % routines.lanes == 0 &&
                     weights.inputs < routines.lanes && routines.lanes % weights.inputs == 0) {
    // A slice has about as many weights as Winograd's, and for a 3 x 3 kernel is the same.
    const int taps = down.size * across.size;
    slice_ = std::max(9 * winograd_slice / taps / line_floats, 1) * line_floats;
    if (groups_ > 1) slice_ = weights.inputs;
    for (int first = 0; groups_ > 1 && !narrow_groups_ && first < outputs_; first += routines.lanes) {
        const auto [begin, end] = inputs_of(weights, first, routines.lanes);
        slice_ = std::max(slice_, end - begin);
    }
    const std::int64_t padded = pieces(outputs_, routines.lanes) * routines.lanes;
    const std::int64_t floats = padded * taps * (groups_ > 1 ? slice_ : weights.inputs);
    const std::int64_t room = floats + padded + std::max(slice_, inputs_);
    packed_ = allocate(room);
    float* target = packed_.get();
    std::fill_n(target, room, 0.0F);
    if (weights.bias != nullptr) std::copy_n(weights.bias, outputs_, target + floats);
    bias_ = target + floats;
    zeros_ = bias_ + padded;
    groups_ > 1 ? pack_groups(weights, target) : pack_panels(weights, target);
}

void Layer::pack_groups(const Weights& weights, float* target) const {
    const auto [output_stride, input_stride, row_stride, column_stride] = weights.strides;
    const int lanes = routines_.lanes;
    const int taps = down_.size * across_.size;
    for (int output = 0; output < outputs_; ++output) {
        const int first = output / lanes * lanes;
        const auto [begin, end] = narrow_groups_ ? inputs_of(weights, output, 1) : inputs_of(weights, first, lanes);
        const int skipped = inputs_of(weights, output, 1).first - begin;
        for (int tap = 0; tap < taps; ++tap) {
            const float* source = weights.data + output * output_stride + tap / across_.size * row_stride +
                                  tap % across_.size * column_stride;
            float* own = target + std::int64_t{first} * taps * slice_ +
                         (std::int64_t{tap} * (end - begin) + skipped) * lanes + output % lanes;
            for (std::int64_t input = 0; input < weights.inputs; ++input)
                own[input * lanes] = source[input * input_stride];
        }
    }
}

void Layer::pack_panels(const Weights& weights, float* target) const {
    const auto [output_stride, input_stride, row_stride, column_stride] = weights.strides;
    const int taps = down_.size * across_.size;
    const std::int64_t padded = pieces(outputs_, routines_.lanes) * routines_.lanes;
    for (int panel = 0; panel < outputs_; panel += routines_.panel) {
        const std::int64_t width = std::min<std::int64_t>(routines_.panel, padded - panel);
        const int channels = std::min(routines_.panel, outputs_ - panel);
        for (int first = 0; first < weights.inputs; first += slice_) {
            for (int tap = 0; tap < taps; ++tap) {
                const float* source =
                    weights.data + tap / across_.size * row_stride + tap % across_.size * column_stride;
                for (int input = first; input < std::min(first + slice_, weights.inputs); ++input, target += width) {
                    for (int c = 0; c < channels; ++c)
                        target[c] = source[(panel + c) * output_stride + input * input_stride];
                }
            }
        }
    }
}

bool Layer::can_hold(std::int64_t outputs, std::int64_t inputs) {
    return std::min(outputs, inputs) > 0 && std::max(outputs, inputs) <= 1 << 24 && (outputs >= 8 || inputs <= 4096);
}

bool Layer::suits_winograd(int inputs, const Window& down, const Window& across) {
    const auto suits = [](const Window& axis) { return axis.size == 3 && axis.stride == 1 && axis.dilation == 1; };
    return inputs >= 16 && suits(down) && suits(across);
}

void Layer::run(const Pixels& input, const Pixels& residual, const Pixels& output, const Epilogue& epilogue,
                bool winograd, const Workers& workers, const Allocate& allocate) const {
    const Convolution job{input, output, residual, down_,    across_, packed_.get(),
                          bias_, zeros_, slice_,   epilogue, groups_, narrow_groups_};
    const std::int64_t taps = std::int64_t{down_.size} * across_.size;
    if (depthwise_) {
        return workers.share_rows(std::int64_t{output.images} * output.height, output.width * taps * outputs_,
                                  [&](std::int64_t row) { routines_.depthwise(job, row); });
    }

    // Transforming the weights costs about as much as four tiles.
    const std::int64_t pixels = std::int64_t{output.height} * output.width;
    const std::int64_t tiles = pieces(output.height, tile_side) * pieces(output.width, tile_side);
    winograd =
        winograd && groups_ == 1 && suits_winograd(inputs_, down_, across_) && (tiles + 4) * tile_points < pixels * 9;
    const std::int64_t places = output.images * (winograd ? tiles : pixels);

    // For a few pixels, the time is that of reading the weights.
    constexpr double products_worth_a_thread = 1 << 18, fewest_pixels = 8;
    const double products = std::max(static_cast<double>(output.images * pixels), fewest_pixels) * inputs_ / groups_ *
                            outputs_ * static_cast<double>(taps);
    const auto threads = static_cast<int>(std::clamp<double>(products / products_worth_a_thread, 1, workers.count));
    const std::int64_t parts = pieces(outputs_, part_channels);
    const std::int64_t blocks = count_blocks(places, winograd ? most_tiles : most_pixels, parts, threads);

    const std::int64_t room = winograd ? winograd_scratch : most_pixels * part_channels;
    const std::shared_ptr<float> scratch = allocate(room * std::min<std::int64_t>(threads, blocks * parts));
    const auto convolve = winograd ? routines_.winograd : (groups_ > 1 ? routines_.grouped : routines_.direct);
    workers.share(blocks * parts, threads, [&](std::int64_t share, int worker) {
        const std::int64_t block = share / parts;
        const std::int64_t first = places * block / blocks;
        const auto size = static_cast<int>(places * (block + 1) / blocks - first);
        convolve(job, {first, size, static_cast<int>(share % parts)}, scratch.get() + worker * room);
    });
}

// Rows are summed apart and then together, so the bits do not depend on the threads.
void mean(const Routines& routines, const Pixels& images, float* means, const Workers& workers,
          const Allocate& allocate) {
    const std::int64_t rows = std::int64_t{images.images} * images.height;
    const std::shared_ptr<float> sums = allocate(rows * images.channels);
    workers.share_rows(rows, images.row_stride, [&](std::int64_t row) {
        routines.sum(images.data + row * images.row_stride, sums.get() + row * images.channels, images.width,
                     images.channels);
    });
    const float pixels = static_cast<float>(images.height) * static_cast<float>(images.width);
    for (std::int64_t image = 0; image < images.images; ++image, means += images.channels) {
        routines.sum(sums.get() + image * images.height * images.channels, means, images.height, images.channels);
        std::for_each_n(means, images.channels, [pixels](float& value) { value /= pixels; });
    }
}

}  // namespace sconce::cpu
