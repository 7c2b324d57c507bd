#pragma once

#include <optional>
#include <span>

#include "base/tensor.hpp"
#include "cpu/layer.hpp"

namespace sconce::patchcore {

/// Patches of good parts on the device of Stream::current(), ready to be searched by a matrix product.
class MemoryBank {
public:
    /// `entries` are one or more patches of that many channels.
    MemoryBank(std::span<const float> entries, int channels);

    int channels() const { return channels_; }

    /// For dense floats of the shape [..., channels], the distance of each patch to its nearest entry: [..., 1].
    Tensor distances(const Tensor& patches) const;

private:
    void search_with_layer(const float* patches, int count, float* distances) const;
    void search_in_blocks(const float* patches, int count, float* distances) const;

    int channels_, size_, blocks_;
    std::optional<cpu::Layer> layer_;  ///< On a CPU that has vector instructions.
    Tensor columns_;                   ///< Otherwise, as BlockMinima reads them.
};

}  // namespace sconce::patchcore
