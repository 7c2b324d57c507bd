#pragma once

#include "eval/evaluation.hpp"

namespace sconce::cli {

/// It refers to the evaluation.
GalleryPage page_of(const Evaluation& evaluation);

}  // namespace sconce::cli
