#pragma once

#include <string>
#include <vector>

namespace sconce {

struct PoseSettings {
    /// A name for each key point, which may be empty. There is one such list, or one for each class.
    std::vector<std::vector<std::string>> names;
    bool has_scores = true;
};

}  // namespace sconce
