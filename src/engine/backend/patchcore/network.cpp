#include "patchcore/network.hpp"

#include "backend/tensors.hpp"
#include "base/error.hpp"
#include "memory/launch.hpp"
#include "patchcore/kernels.hpp"

namespace sconce::patchcore {
namespace {

/// Of dense floats [N, H, W, C].
FeatureMaps maps_of(const Tensor& tensor) {
    const auto size = [&](std::size_t axis) { return static_cast<int>(tensor.shape[axis]); };
    return {tensor.as<float>(), size(1), size(2), size(3)};
}

int pixels_of(const Tensor& tensor) { return static_cast<int>(tensor.shape[0] * tensor.shape[1] * tensor.shape[2]); }

Tensor with_channels_last(const Tensor& map) {
    const auto order = [](const Shape& axes) { return Shape{axes[0], axes[2], axes[3], axes[1]}; };
    return to_dense({map.name, map.type, order(map.shape), order(map.strides), map.data}, Type::float32);
}

/// Averages each map over 3 x 3 cells, scales it to the size of the first, and joins their channels.
Tensor embed(const Tensors& outputs, int channels) {
    Stream& stream = Stream::current();
    const Shape& finest = outputs[0].shape;
    if (dense_bytes(Type::uint8, {finest[0], finest[2], finest[3]}) > INT32_MAX / 2)
        fail(SCONCE_ERROR_FRAME, "the backbone's map of shape ", shape_text(finest), " is too large. Learn with tiles");
    Tensor patches = allocate_tensor(Type::float32, {finest[0], finest[2], finest[3], channels});
    const FeatureMaps joined = maps_of(patches);
    float* target = patches.as<float>();
    for (const Tensor& output : outputs) {
        const Tensor map = with_channels_last(output);
        const FeatureMaps own = maps_of(map);
        if (own.height == joined.height && own.width == joined.width) {
            launch_grid(stream, own.channels, pixels_of(map), Blend<PoolTaps>{{own}, target, channels});
        } else {
            const Tensor pooled = allocate_tensor(Type::float32, map.shape);
            launch_grid(stream, own.channels, pixels_of(map), Blend<PoolTaps>{{own}, pooled.as<float>(), own.channels});
            launch_grid(stream, own.channels, pixels_of(patches),
                        Blend<ResizeTaps>{{maps_of(pooled), joined.height, joined.width}, target, channels});
        }
        target += own.channels;
    }
    return patches;
}

}  // namespace

int patch_channels(const Tensors& maps) {
    constexpr std::int64_t most_channels = 4096;
    constexpr const char* way_out = ". Make one with: sconce-export backbone resnet18.a1_in1k --out backbone.pt";
    if (maps.empty()) fail(SCONCE_ERROR_MODEL, "the backbone has no output", way_out);
    std::int64_t channels = 0;
    for (const Tensor& map : maps) {
        const Shape& shape = map.shape;
        const Shape& finest = maps[0].shape;
        if (shape.size() != 4 || shape[0] != finest[0] || dense_bytes(Type::uint8, shape) == 0 ||
            shape[2] > finest[2] || shape[3] > finest[3]) {
            fail(SCONCE_ERROR_MODEL,
                 "a backbone gives feature maps [images, channels, height, width], the finest first, ", "but its \"",
                 map.name, "\" has the shape ", shape_text(shape), way_out);
        }
        channels += shape[1];
    }
    if (channels > most_channels)
        fail(SCONCE_ERROR_MODEL, "the backbone gives ", channels, " channels, above the limit of ", most_channels,
             way_out);
    return static_cast<int>(channels);
}

Tensors PatchCore::run(const Tensors& inputs, OutputForm /*form*/) const {
    const Tensors outputs = backbone_->run(inputs, OutputForm::decodable);
    if (const int channels = patch_channels(outputs); channels != bank_->channels())
        fail(SCONCE_ERROR_MODEL, "the backbone gives ", channels, " channels, and the memory bank has ",
             bank_->channels());
    const Tensor patches = embed(outputs, bank_->channels());
    if (observer_) observer_(patches);
    const Tensor distances = bank_->distances(patches);
    const FeatureMaps map = maps_of(distances);
    const int rows = pixels_of(patches) / map.width;
    const Tensor heat = allocate_tensor(Type::float32, distances.shape);
    launch_grid(Stream::current(), map.width, rows, Heat{map, heat_.floor, heat_.scale, heat.as<float>()});
    Tensor doubled =
        allocate_tensor(Type::float32, {heat.shape[0], 1, 2 * heat.shape[1], 2 * heat.shape[2]}, "anomaly_map");
    launch_grid(Stream::current(), 2 * map.width, 2 * rows, KeepPeaks{maps_of(heat), doubled.as<float>()});
    return {doubled};
}

void PatchCore::replace_bank(std::span<const float> entries, HeatScale heat) {
    bank_ = std::make_unique<MemoryBank>(entries, bank_->channels());
    heat_ = heat;
}

}  // namespace sconce::patchcore
