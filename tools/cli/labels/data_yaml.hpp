#pragma once

#include "labels/class_names.hpp"

namespace sconce::cli {

/// Reads a YOLO data set's YAML file. The list is empty if it has no `names`.
ClassNames read_data_yaml(const std::string& text);

}  // namespace sconce::cli
