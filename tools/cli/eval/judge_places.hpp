// The truths that say where a defect is: masks and YOLO labels.
#pragma once

#include "eval/evaluation.hpp"

namespace sconce::cli {

/// Each fills in what is known of every image, and the figures for pixels or for boxes.
void judge_masks(Evaluation& evaluation, const EvalFlags& flags);
void judge_boxes(Evaluation& evaluation);

}  // namespace sconce::cli
