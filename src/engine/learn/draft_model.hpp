#pragma once

#include <opencv2/core.hpp>

#include "learn/samples.hpp"
#include "patchcore/file.hpp"
#include "serve/lane.hpp"

namespace sconce::learn {

/// The model that is being learned, open on one lane with the input that it will have. So its images take the way that
/// the line's frames will, tiles included.
class DraftModel {
public:
    explicit DraftModel(const message::Open& open);

    patchcore::PatchCore& network() { return *network_; }
    const LoadedModel& model() const { return pipeline_.models[0]; }

    /// The pixels live as long as `owner`.
    Frame read(const GoodImage& sample, std::shared_ptr<void>& owner) const;

    /// Fills in the sample's score and heat, by the memory bank that the network has.
    void score(const Frame& frame, GoodImage& sample, patchcore::PatchCore::Observer observer = nullptr);

    /// Attachments with the network's answer for a made-up picture, which every later open checks. None if the recipe
    /// takes no 8-bit picture.
    std::map<std::string, std::string> golden_sample();

private:
    Pipeline pipeline_;
    Lane lane_;
    patchcore::PatchCore* network_;
};

/// The size of a sample's heat, and of its picture in the report.
cv::Size thumbnail_size(const Frame& frame);

}  // namespace sconce::learn
