#pragma once

#include <string>

namespace sconce {

/// As sconce_learn. The model and its report are written only once the model has opened, with its rules.
std::string learn_from_folder(const std::string& folder, const std::string& backbone_path,
                              const std::string& model_path, std::string_view options);

}  // namespace sconce
