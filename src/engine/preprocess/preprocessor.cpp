#include "preprocess/preprocessor.hpp"

#include <utility>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "preprocess/float_levels.hpp"
#include "preprocess/measuring.hpp"
#include "preprocess/mirror.hpp"
#include "preprocess/reading.hpp"
#include "preprocess/rows.hpp"

namespace sconce {
namespace {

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

template <class Sampler>
void compose(Stream& stream, const Placement& placement, const Sampler& sampler, const Target& target) {
    launch_grid(stream, static_cast<int>(placement.x.input), static_cast<int>(placement.y.input),
                Compose<Sampler>{sampler, target});
}

template <class T>
void mirror(Stream& stream, const Tensor& image, const Placement& placement) {
    if (placement.x.end() == placement.x.input && placement.y.end() == placement.y.input) return;
    launch_grid(stream, static_cast<int>(placement.x.input), static_cast<int>(placement.y.input),
                Mirror<T>{image.as<T>(), image.strides[1], image.strides[2], image.strides[3],
                          static_cast<int>(image.shape[1]), placement.x.end(), placement.y.end()});
}

}  // namespace

void Preprocessor::load_tables(const Placement& placement, bool floats) {
    if (placement.x == loaded_x_ && placement.y == loaded_y_ && floats == loaded_floats_) return;
    loaded_x_ = {};  // in case what follows fails
    filters_ = make_filters(placement.x, placement.y, input_, floats);

    // Room for any frame up to this size: no filter has more than four taps for a source pixel, and five over.
    const std::uint64_t most =
        unsigned_size(4 * (placement.x.source + placement.y.source) + 8 * (placement.x.input + placement.y.input));
    const std::uint64_t needed = filters_.x.words.size() + filters_.y.words.size();
    auto* words = tables_.reserve<std::int32_t>(stream_, std::max(most, needed) * sizeof(std::int32_t));
    stream_.upload(words, std::as_bytes(std::span(filters_.x.words)));
    stream_.upload(words + filters_.x.words.size(), std::as_bytes(std::span(filters_.y.words)));
    columns_ = {words, filters_.x.entry_words};
    rows_ = {words + filters_.x.words.size(), filters_.y.entry_words};
    loaded_floats_ = floats;
    loaded_x_ = placement.x;
    loaded_y_ = placement.y;
}

void Preprocessor::run(const Frame& frame, const Placement& placement, const Tensor& image) {
    const int channels = input_.channels();
    fill(frame, placement, image);
    if (input_.reference != Reference::none) fill(*frame.reference, placement, image.narrow(1, channels, channels));
    if (input_.mirror) (image.type == Type::float16 ? mirror<Half> : mirror<float>)(stream_, image, placement);
}

void Preprocessor::fill(const Frame& frame, const Placement& placement, const Tensor& image) {
    const int bits = signal_bits(frame, input_);
    const bool floats = takes_floats(frame, input_);
    load_tables(placement, floats);
    Camera camera = camera_of(frame, input_);
    const Target target = target_of(image, placement, input_);
    if (frame.format->packing == Packing::word && bits < 16) {
        camera.highest = (1 << bits) - 1;
        camera.too_deep = &watch()->too_deep;
        watched_bits_ = bits;
    } else if (frame.format->is_float()) {
        launch_grid(stream_, static_cast<int>(frame.roi.width), static_cast<int>(frame.roi.height),
                    FlagNonFinite{camera, &watch()->non_finite});
    }
    if (floats) {
        resize_floats(scale(camera, bits, frame), placement, target);
    } else if (frame.format->arrangement == Arrangement::interleaved) {
        resize_bytes(bytes_of(camera), placement, target);
    } else {
        resize_bytes(camera, placement, target);
    }
}

Preprocessor::Flaws* Preprocessor::watch() {
    auto* flaws = flaws_.reserve<Flaws>(stream_, sizeof(Flaws));
    if (!watching_) stream_.clear(flaws, sizeof(Flaws));
    watching_ = true;
    return flaws;
}

void Preprocessor::check_depth() {
    if (!std::exchange(watching_, false)) return;
    Flaws flaws{};
    stream_.download(&flaws, flaws_.reserve(stream_, sizeof flaws), sizeof flaws);
    stream_.wait();
    if (flaws.non_finite != 0) {
        fail(SCONCE_ERROR_FRAME,
             "the frame has pixels that are NaN or infinite, so it cannot be judged there. Fill them as training did, "
             "or give a region of interest without them");
    }
    if (flaws.too_deep == 0) return;
    fail(SCONCE_ERROR_FRAME, "the frame has levels above ", (1 << watched_bits_) - 1, ", which is white in ",
         watched_bits_,
         " bits. If its signal is in the high bits, it is a 16-bit frame: check the pixel format and "
         "input.significant_bits");
}

Scaled Preprocessor::scale(const Camera& camera, int bits, const Frame& frame) {
    Scaled scaled{camera, {}, nullptr, input_.scale == Scale::z_score, input_.invert};
    if (input_.scale == Scale::depth) {
        scaled.fixed = levels_between(0, (1 << bits) - 1);
    } else if (input_.scale == Scale::window) {
        scaled.fixed = levels_between(input_.bounds[0], input_.bounds[1]);
    } else {
        scaled.measured =
            measure_levels(stream_, measures_, input_, camera, static_cast<int>(frame.roi.width),
                           static_cast<int>(frame.roi.height), frame.format->is_grey() ? 1 : input_.channels());
    }
    return scaled;
}

void Preprocessor::resize_floats(const Scaled& source, const Placement& placement, const Target& target) {
    if (filters_.arithmetic != Arithmetic::pillow)
        return compose(stream_, placement, Weighted<Scaled>{source, columns_, rows_}, target);
    const int width = target.right - target.left;
    const int first_y = filters_.y.first;
    auto* between = between_passes_.reserve<Channels<float>>(
        stream_, sizeof(Channels<float>) * unsigned_size(placement.x.input * placement.y.source));
    launch_grid(stream_, width, filters_.y.last - first_y, FirstFloatPass{{source, columns_}, first_y, width, between});
    compose(stream_, placement, FloatPass<Floats, true>{{between, width, first_y}, rows_}, target);
}

template <class Source>
void Preprocessor::resize_bytes(const Source& source, const Placement& placement, const Target& target) {
    switch (filters_.arithmetic) {
        case Arithmetic::pick:
            return compose(stream_, placement, Pick<Source>{source, columns_, rows_}, target);
        case Arithmetic::linear:
            return compose(stream_, placement, Linear<Source>{source, columns_, rows_}, target);
        case Arithmetic::area:
            return compose(stream_, placement, Area<Source>{{source, columns_, rows_}}, target);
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
                FirstPass<Source>{{source, vertical ? rows_ : columns_, vertical}, first_x, first_y, width, between});
    const Bytes halfway{between, std::int64_t{3} * width, 3, {0, 1, 2}, first_x, first_y, false, {}};
    compose(stream_, placement, PillowPass<Bytes>{halfway, vertical ? columns_ : rows_, !vertical}, target);
}

}  // namespace sconce
