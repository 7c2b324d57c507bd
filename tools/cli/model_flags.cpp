#include "commands.hpp"

namespace sconce::cli {

std::string ModelFlags::joined() const {
    std::string all;
    for (const auto& [key, value] : {std::pair("recipe", recipe), {"device", device}, {"precision", precision}}) {
        if (value.empty()) continue;
        all.append(key).append("=\"");
        for (const char letter : value) all.append(letter == '"' ? 2 : 1, letter);
        all += "\";";
    }
    return all + options;
}

}  // namespace sconce::cli
