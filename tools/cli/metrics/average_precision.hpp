// COCO's figures for boxes, as pycocotools works them out. Each is NaN where there is no true box to find.
#pragma once

#include "labels/truth.hpp"

namespace sconce::cli {

struct ClassPrecision {
    int id = 0;
    std::string label;
    std::size_t truth = 0, found = 0;
    double ap = 0, ap50 = 0, ap75 = 0;
    double recall = 0;  ///< AR: the mean over the IoUs.
};

struct AveragePrecision {
    AveragePrecision(const RunResults& run, const Truth& truth);

    std::vector<ClassPrecision> classes;
    double map = 0, map50 = 0, map75 = 0, recall = 0;
    double map_small = 0, map_medium = 0, map_large = 0;

    double lowest_score = 1;
    std::size_t left_out = 0;  ///< Boxes beyond the 100 of a class in an image.
};

}  // namespace sconce::cli
