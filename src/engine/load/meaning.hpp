// What a network's outputs mean, where the recipe does not say.
#pragma once

#include "execute/probe.hpp"
#include "task/prober.hpp"

namespace sconce {

class ModelProber final : public Prober {
public:
    /// `outputs` are those for the warm-up image.
    ModelProber(const LoadedModel& model, Stream& stream, const Tensors& outputs);

    Tensors run(ProbeImage scene) const override;
    Tensors run(const PixelLevels& levels, std::int64_t columns, std::int64_t rows) const override;
    std::vector<float> read(const Tensor& tensor) const override;
    ScoreKind proven_kind(const Tensor& part) const override;

private:
    const LoadedModel& model_;
    Stream& stream_;
};

/// Holds the plain network's first outputs against the recipe, and fills in what the recipe leaves open. It may run
/// the network again. Fails with the line to add where the meaning is not certain.
///
/// Without `outputs`, the network could not be run. Each frame must then confirm what the graph does not prove.
void settle_outputs(LoadedModel& model, Stream& stream, const Tensors& outputs);

}  // namespace sconce
