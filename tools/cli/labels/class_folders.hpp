// The truth that the images' folders tell.
#pragma once

#include "labels/truth.hpp"

namespace sconce::cli {

/// Makes `truth.images`, with the folder of each.
void read_folder_names(const RunResults& run, const Scoring& scoring, Truth& truth);

/// Takes those as the whole truth. For a classifier it gives each image its id among `truth.classes`.
void read_class_folders(const RunResults& run, const Scoring& scoring, Truth& truth);

}  // namespace sconce::cli
