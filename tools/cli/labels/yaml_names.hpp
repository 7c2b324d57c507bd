// The class names in a YOLO data set's YAML file. It reads only the key that it is asked for, and refuses what it
// cannot be sure of, such as an alias.
#pragma once

#include <string>
#include <vector>

namespace sconce::cli {

bool yaml_has_key(const std::vector<std::string>& lines, const std::string& key);

/// From `names`: a list, or a map from numbers, in lines or in brackets. Empty if there is no such key.
std::vector<std::string> names_in_yaml(const std::vector<std::string>& lines);

}  // namespace sconce::cli
