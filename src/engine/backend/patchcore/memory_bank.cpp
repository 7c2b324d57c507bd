#include "patchcore/memory_bank.hpp"

#include <algorithm>

#include "backend/tensors.hpp"
#include "base/error.hpp"
#include "memory/host_pool.hpp"
#include "memory/launch.hpp"
#include "patchcore/kernels.hpp"

namespace sconce::patchcore {
namespace {

int pieces(int whole, int piece) { return (whole + piece - 1) / piece; }

std::shared_ptr<float> allocate_floats(std::int64_t count) {
    return {static_cast<float*>(allocate_host(dense_bytes(Type::float32, {count}))), release_host};
}

cpu::Pixels row_of(const float* data, int count, int channels) {
    const std::int64_t floats = std::int64_t{count} * channels;
    return {const_cast<float*>(data), floats, floats, channels, 1, 1, count, channels};
}

}  // namespace

MemoryBank::MemoryBank(std::span<const float> entries, int channels)
    : channels_(channels),
      size_(static_cast<int>(std::ssize(entries) / channels)),
      blocks_(pieces(size_, BlockMinima::entry_block)) {
    // The last block is filled up with copies of the last entry.
    const std::int64_t stride = std::int64_t{blocks_} * BlockMinima::entry_block;
    std::vector<float> columns(dense_bytes(Type::uint8, {channels + 1, stride}));
    float* lengths = columns.data() + channels * stride;
    for (std::int64_t i = 0; i < stride; ++i) {
        const float* entry = entries.data() + std::min<std::int64_t>(i, size_ - 1) * channels;
        for (int channel = 0; channel < channels; ++channel)
            (columns.data() + channel * stride)[i] = -2 * entry[channel];
        lengths[i] = sum_of(channels, [entry](int at) { return entry[at] * entry[at]; });
    }
    Stream& stream = Stream::current();
    // While memory is being checked the CPU does as a GPU does, so that the tests reach both forms.
    if (stream.device().shares_host_memory() && cpu::best_routines() != nullptr) {
        layer_.emplace(*cpu::best_routines(), cpu::Weights{columns.data(), {1, stride, 0, 0}, size_, channels, lengths},
                       cpu::Window(), cpu::Window(), false, allocate_floats);
        return;
    }
    columns_ = allocate_tensor(Type::float32, {channels + 1, stride});
    stream.upload(columns_.data.get(), std::as_bytes(std::span(columns)));
}

Tensor MemoryBank::distances(const Tensor& patches) const {
    Shape shape = patches.shape;
    shape.back() = 1;
    Tensor found = allocate_tensor(Type::float32, shape);
    const auto count = static_cast<int>(dense_bytes(Type::uint8, shape));
    if (layer_) {
        search_with_layer(patches.as<float>(), count, found.as<float>());
    } else {
        search_in_blocks(patches.as<float>(), count, found.as<float>());
    }
    return found;
}

void MemoryBank::search_with_layer(const float* patches, int count, float* distances) const {
    // A thread's products stay in its cache until their minima are taken.
    constexpr int step = 96;
    const int threads = std::min(cpu_threads(), pieces(count, step));
    const std::int64_t room = std::int64_t{step} * size_;
    const std::shared_ptr<float> products = allocate_floats(room * threads);
    cpu::Workers(threads).share(pieces(count, step), threads, [&](std::int64_t share, int worker) {
        const std::int64_t first = share * step;
        const auto rows = static_cast<int>(std::min<std::int64_t>(step, count - first));
        const NearestDistance nearest{patches + first * channels_, products.get() + worker * room, channels_, size_,
                                      distances + first};
        layer_->run(row_of(nearest.patches, rows, channels_), {}, row_of(nearest.rows, rows, size_), {}, false, 1,
                    allocate_floats);
        for (int row = 0; row < rows; ++row) nearest(row, 0);
    });
}

void MemoryBank::search_in_blocks(const float* patches, int count, float* distances) const {
    constexpr int most_minima = 1 << 20;
    const int step = std::min(count, std::max(most_minima / blocks_, 1));
    const Tensor minima = allocate_tensor(Type::float32, {step, blocks_});
    for (int first = 0; first < count; first += step) {
        const int rows = std::min(step, count - first);
        const float* own = patches + std::int64_t{first} * channels_;
        launch_grid(Stream::current(), blocks_, pieces(rows, BlockMinima::patch_block),
                    BlockMinima{own, columns_.as<float>(), rows, channels_, blocks_, minima.as<float>()});
        launch_grid(Stream::current(), rows, 1,
                    NearestDistance{own, minima.as<float>(), channels_, blocks_, distances + first});
    }
}

}  // namespace sconce::patchcore
