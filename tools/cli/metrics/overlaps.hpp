// How much each found object has in common with the true ones near it.
#pragma once

#include "labels/truth.hpp"

namespace sconce::cli {

enum class Similarity {
    box,
    mask,
    rotated_box,  ///< The IoU of the two rectangles.
    prob_iou,     ///< Of two Gaussians that stand for them, as Ultralytics judges rotated boxes.
    keypoints,    ///< COCO's object keypoint similarity, OKS.
};

struct InstancePair {
    std::size_t truth;
    double similarity;  ///< For a crowd, the share of the finding that lies in it.
    double covered;     ///< The share of the true object that the finding covers.
};

/// One image's objects.
struct ImageInstances {
    std::vector<Instance> truth;
    std::vector<Instance> found;  ///< Best first.
};

/// For each finding, the true objects of any class that it meets, in their order. `sigmas` are for key points.
std::vector<std::vector<InstancePair>> overlaps(const ImageInstances& image, Similarity kind,
                                                const std::vector<double>& sigmas = {});

/// COCO's for 17 points, and otherwise 1 / count each, as in Ultralytics.
std::vector<double> default_sigmas(std::size_t count);

}  // namespace sconce::cli
