#include "preprocess/preprocessor.hpp"

#include "memory/launch.hpp"
#include "preprocess/kernels.hpp"

namespace sconce {
namespace {

Source source_of(const Frame& frame, const InputRecipe& input) {
    const PixelFormat& format = *frame.format;
    const bool reversed = input.color == Color::bgr;
    const bool opencv =
        input.resize && input.resize != Resize::pillow_bilinear && input.resize != Resize::pillow_bicubic;
    return {.top = reinterpret_cast<const std::uint8_t*>(frame.pixels.top),
            .stride = frame.pixels.stride,
            .pixel_bytes = format.bytes,
            .offsets = {reversed ? format.blue : format.red, format.green, reversed ? format.red : format.blue},
            .first_x = 0,
            .first_y = 0,
            .to_grey = input.color == Color::gray && !format.is_grey(),
            .luma = opencv ? opencv_luma : pillow_luma};
}

Target target_of(const Tensor& image, const Placement& placement, const InputRecipe& input) {
    return {.data = image.data.get(),
            .half = image.type == Type::float16,
            .channels = input.channels(),
            .channel_stride = image.strides[1],
            .row_stride = image.strides[2],
            .column_stride = image.strides[3],
            .left = placement.x.begin(),
            .top = placement.y.begin(),
            .right = placement.x.end(),
            .bottom = placement.y.end(),
            .pad = input.pad,
            .mean = {input.mean[0], input.mean[1], input.mean[2]},
            .std = {input.std[0], input.std[1], input.std[2]}};
}

std::uint64_t unsigned_size(std::int64_t size) { return static_cast<std::uint64_t>(size); }

}  // namespace

void Preprocessor::load_tables(const Placement& placement) {
    if (placement.x == loaded_x_ && placement.y == loaded_y_) return;
    loaded_x_ = {};  // in case what follows fails
    filters_ = make_filters(placement.x, placement.y, input_);

    // Room for any frame up to this size: no filter has more than four taps for a source pixel, and five over.
    const std::uint64_t most =
        unsigned_size(4 * (placement.x.source + placement.y.source) + 8 * (placement.x.input + placement.y.input));
    const std::uint64_t needed = filters_.x.words.size() + filters_.y.words.size();
    auto* words = tables_.reserve<std::int32_t>(stream_, std::max(most, needed) * sizeof(std::int32_t));
    stream_.upload(words, std::as_bytes(std::span(filters_.x.words)));
    stream_.upload(words + filters_.x.words.size(), std::as_bytes(std::span(filters_.y.words)));
    words_ = words;
    loaded_x_ = placement.x;
    loaded_y_ = placement.y;
}

void Preprocessor::run(const Frame& frame, const Placement& placement, const Tensor& image) {
    load_tables(placement);
    const Table columns{words_, filters_.x.entry_words};
    const Table rows{words_ + filters_.x.words.size(), filters_.y.entry_words};
    const Source source = source_of(frame, input_);
    const Target target = target_of(image, placement, input_);
    const auto compose = [&]<class Sampler>(const Sampler& sampler) {
        launch_grid(stream_, static_cast<int>(placement.x.input), static_cast<int>(placement.y.input),
                    Compose<Sampler>{sampler, target});
    };

    switch (filters_.arithmetic) {
        case Arithmetic::pick:
            return compose(Pick{source, columns, rows});
        case Arithmetic::linear:
            return compose(Linear{source, columns, rows});
        case Arithmetic::area:
            return compose(Area{source, columns, rows});
        case Arithmetic::pillow:
            break;
    }

    // The first pass covers only what the second reads. Its room serves either order, and any smaller frame.
    const bool vertical = filters_.vertical_first;
    const int first_x = vertical ? filters_.x.first : 0;
    const int first_y = vertical ? 0 : filters_.y.first;
    const int width = vertical ? filters_.x.last - first_x : target.right - target.left;
    const int height = vertical ? target.bottom - target.top : filters_.y.last - first_y;
    const std::int64_t room = std::max(placement.x.input * placement.y.source, placement.x.source * placement.y.input);
    auto* between = between_passes_.reserve<std::uint8_t>(stream_, 3 * unsigned_size(room));
    launch_grid(stream_, width, height,
                FirstPass{{source, vertical ? rows : columns, vertical}, first_x, first_y, width, between});
    const Source halfway{between, std::int64_t{3} * width, 3, {0, 1, 2}, first_x, first_y, false, {}};
    compose(PillowPass{halfway, vertical ? columns : rows, !vertical});
}

}  // namespace sconce
