// PatchCore (Roth et al., 2022): a patch is as anomalous as it is far from the nearest patch of the good parts.
#pragma once

#include "backend/network.hpp"
#include "patchcore/memory_bank.hpp"

namespace sconce::patchcore {

/// Heat is (distance - floor) * scale.
struct HeatScale {
    float floor = 0, scale = 1;
};

/// The channels of a patch. Fails unless the outputs are feature maps [N, C, H, W], the finest first.
int patch_channels(const Tensors& maps);

/// Gives one output, "anomaly_map", twice as fine as the backbone's first.
class PatchCore final : public Network {
public:
    PatchCore(std::unique_ptr<Network> backbone, MemoryBank bank, HeatScale heat)
        : backbone_(std::move(backbone)), bank_(std::make_unique<MemoryBank>(std::move(bank))), heat_(heat) {}

    std::string engine() const override { return backbone_->engine(); }
    Type image_type() const override { return backbone_->image_type(); }
    bool channels_last() const override { return backbone_->channels_last(); }
    std::string capture_obstacle() const override { return backbone_->capture_obstacle(); }
    Counts rewrites() const override { return backbone_->rewrites(); }
    Counts fallbacks() const override { return backbone_->fallbacks(); }
    Tensors run(const Tensors& inputs, OutputForm form) const override;

    std::vector<OperatorTime> profile(Stream& stream, const std::function<void()>& work) const override {
        return backbone_->profile(stream, work);
    }

    // For learning, which has the only lane.

    void replace_bank(std::span<const float> entries, HeatScale heat);

    /// Unless it is empty, `observer` gets the patches of each run, as [N, H, W, channels].
    using Observer = std::function<void(const Tensor&)>;
    void observe(Observer observer) { observer_ = std::move(observer); }

private:
    std::unique_ptr<Network> backbone_;
    std::unique_ptr<MemoryBank> bank_;
    HeatScale heat_;
    Observer observer_;
};

}  // namespace sconce::patchcore
