#pragma once

#include <string>

#include "base/text.hpp"

namespace sconce::cli {

/// A class's name without what people spell in several ways: the case of ASCII letters, blanks, "_" and "-".
inline std::string folded(const std::string& name) {
    std::string bare = lower_case(name);
    for (std::size_t at = 0; (at = bare.find("\xC2\xA0", at)) != std::string::npos;)
        bare.erase(at, 2);  // a no-break space
    std::erase_if(bare, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
    return bare;
}

/// "background", also as torchvision and LabelMe spell it.
inline bool is_background_name(const std::string& name) { return folded(name) == "background"; }

}  // namespace sconce::cli
