// Gives a network its images in the form that its own code takes, so that the rest of the engine knows only one.
#pragma once

#include <memory>
#include <optional>

#include "backend/network.hpp"

namespace sconce {

/// How a network takes its images, where that is not as floats of the shape [N, C, H, W].
struct ImageForm {
    /// What outputs without an axis for the image are, which decides whether they get one.
    enum class Outputs { as_they_are, maps_or_scores, tables };

    bool channels_last = false;  ///< The channels are the last axis of the shape.
    bool unbatched = false;      ///< It has no axis for the image.
    bool flat = false;           ///< It has no axis for its one channel.
    bool pair = false;           ///< It takes each half of the channels as an input: a frame, and its reference.
    Outputs outputs = Outputs::as_they_are;
    std::int64_t batch = 0;    ///< If it takes only that many images. Fewer are filled up with copies.
    std::optional<Type> type;  ///< If it takes whole numbers, or doubles.

    /// If only images of one size give right answers, that size, and why. Others are refused.
    std::int64_t width = 0, height = 0;
    std::string why_size_is_fixed;

    bool is_plain() const { return !pair && !channels_last && !unbatched && !flat && batch == 0 && !type; }

    /// The shape that the network is given for images of the shape [N, C, H, W].
    Shape shape_for(Shape images) const;
};

/// A network that takes [N, C, H, W], and hands it on as `form` says at the time. `form` must outlive it.
class ImageAdapter final : public Network {
public:
    ImageAdapter(std::unique_ptr<Network> network, const ImageForm& form) : network_(std::move(network)), form_(form) {}

    /// It takes tensors as its own code does.
    Network& unadapted() const { return *network_; }

    std::string engine() const override { return network_->engine(); }
    Type image_type() const override { return network_->image_type(); }
    bool channels_last() const override { return form_.channels_last || network_->channels_last(); }
    std::string capture_obstacle() const override { return network_->capture_obstacle(); }
    Counts rewrites() const override { return network_->rewrites(); }
    Counts fallbacks() const override { return network_->fallbacks(); }
    Tensors run(const Tensors& inputs, OutputForm form) const override;

    std::vector<OperatorTime> profile(Stream& stream, const std::function<void()>& work) const override {
        return network_->profile(stream, work);
    }

private:
    std::unique_ptr<Network> network_;
    const ImageForm& form_;
};

}  // namespace sconce
