#pragma once

#include "eval/evaluation.hpp"

namespace sconce::cli {

/// Fills in the image's Dice, IoU and distances, and returns its pixels. An empty `found` has missed them all.
PairCounts judge_pixels(const ClassMask& truth, ClassMask found, int background, PixelSize pixel,
                        ImageJudgement& image);

ImageMeans means_of(const std::vector<ImageJudgement>& images);

}  // namespace sconce::cli
