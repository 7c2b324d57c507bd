#include "cpu/layer.hpp"

#include <algorithm>
#include <atomic>

#include "memory/launch.hpp"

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

}  // namespace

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
      inputs_(depthwise ? weights.outputs : weights.inputs),
      outputs_(weights.outputs) {
    // A slice has about as many weights as Winograd's, and for a 3 x 3 kernel is the same.
    const int taps = down.size * across.size;
    slice_ = std::max(9 * winograd_slice / taps / line_floats, 1) * line_floats;
    const std::int64_t padded = pieces(outputs_, routines.lanes) * routines.lanes;
    const std::int64_t floats = padded * taps * weights.inputs;
    packed_ = allocate(floats + padded + slice_);
    float* target = packed_.get();
    std::fill_n(target, floats + padded + slice_, 0.0F);
    if (weights.bias != nullptr) std::copy_n(weights.bias, outputs_, target + floats);
    bias_ = target + floats;
    zeros_ = bias_ + padded;

    const auto [output_stride, input_stride, row_stride, column_stride] = weights.strides;
    for (int panel = 0; panel < outputs_; panel += routines.panel) {
        const std::int64_t width = std::min<std::int64_t>(routines.panel, padded - panel);
        const int channels = std::min(routines.panel, outputs_ - panel);
        for (int first = 0; first < weights.inputs; first += slice_) {
            for (int tap = 0; tap < taps; ++tap) {
                const float* source = weights.data + tap / across.size * row_stride + tap % across.size * column_stride;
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
                bool winograd, int threads, const Allocate& allocate) const {
    const Convolution job{input, output, residual, down_, across_, packed_.get(), bias_, zeros_, slice_, epilogue};
    if (depthwise_) {
        const auto row_floats = std::min<std::int64_t>(std::int64_t{output.width} * outputs_, INT32_MAX);
        return parallel_rows(static_cast<int>(row_floats), output.images * output.height, [&](int first, int last) {
            for (int row = first; row < last; ++row) routines_.depthwise(job, row);
        });
    }

    // Transforming the weights costs about as much as four tiles.
    const std::int64_t pixels = std::int64_t{output.height} * output.width;
    const std::int64_t tiles = pieces(output.height, tile_side) * pieces(output.width, tile_side);
    winograd = winograd && suits_winograd(inputs_, down_, across_) && (tiles + 4) * tile_points < pixels * 9;
    const std::int64_t places = output.images * (winograd ? tiles : pixels);

    constexpr double products_worth_a_thread = 1 << 19;
    const double products =
        static_cast<double>(output.images * pixels) * inputs_ * outputs_ * down_.size * across_.size;
    threads = static_cast<int>(std::clamp<double>(products / products_worth_a_thread, 1, threads));
    const std::int64_t parts = pieces(outputs_, part_channels);
    const std::int64_t blocks = count_blocks(places, winograd ? most_tiles : most_pixels, parts, threads);
    const std::int64_t shares = blocks * parts;
    threads = static_cast<int>(std::min<std::int64_t>(threads, shares));

    const std::int64_t room = winograd ? winograd_scratch : most_pixels * part_channels;
    const std::shared_ptr<float> scratch = allocate(room * threads);
    const auto convolve = winograd ? routines_.winograd : routines_.direct;
    // Each thread takes runs of shares, so that it reads weights in order, and the runs shrink, so that all end
    // together.
    std::atomic<std::int64_t> next = 0;
    constexpr int worth_a_thread_each = INT32_MAX;
    parallel_rows(worth_a_thread_each, threads, [&](int worker, int /*last*/) {
        for (;;) {
            const std::int64_t count = std::max<std::int64_t>((shares - next.load()) / (2 * threads), 1);
            const std::int64_t begin = next.fetch_add(count);
            if (begin >= shares) return;
            for (std::int64_t share = begin; share < std::min(begin + count, shares); ++share) {
                const std::int64_t block = share / parts;
                const std::int64_t first = places * block / blocks;
                const auto size = static_cast<int>(places * (block + 1) / blocks - first);
                convolve(job, {first, size, static_cast<int>(share % parts)}, scratch.get() + worker * room);
            }
        }
    });
}

}  // namespace sconce::cpu
