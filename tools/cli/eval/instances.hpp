// One image's true and found objects, in the forms that are compared.
#pragma once

#include "metrics/overlaps.hpp"

namespace sconce::cli {

/// With their masks if `width` is not 0.
std::vector<Instance> true_instances(const std::vector<TrueObject>& objects, int width, int height);

/// The regions of a mask.
std::vector<Instance> instances_in(const ClassMask& mask, int background);

/// The judged stage's boxes or regions, best first. Regions get their pixels from `mask`, unless that is empty, and
/// boxes get theirs if `with_masks`.
std::vector<Instance> found_instances(const RunResults& run, const Row& row, const ClassMask& mask, bool with_masks);

/// Takes the pixels that are not judged out of the masks. An object goes if it has none left, or if it has no mask and
/// its centre is not judged.
void leave_out_ignored(std::vector<Instance>& instances, const ClassMask& truth);

/// Puts the true key points in the model's order, and gives each object the area that its method goes by.
void prepare_keypoints(ImageInstances& image, bool as_coco, const std::vector<NamedPoint>& model);

}  // namespace sconce::cli
