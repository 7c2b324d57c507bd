#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {

std::optional<std::pair<cpu::Window, cpu::Window>> windows_of(const Step& step, double height, double width) {
    constexpr double most = 1024;  // so that no coordinate overflows
    bool sound = height >= 1 && width >= 1 && height * width <= cpu::most_taps;
    const auto read = [&](const char* name, std::size_t axis, double least) {
        const std::vector<double>& given = step[name].numbers;
        const double value = given.size() == 2 ? given[axis] : (given.size() == 1 ? given[0] : -1);
        sound = sound && value >= least && value <= most;
        return sound ? static_cast<int>(value) : 0;
    };
    const auto window = [&](std::size_t axis, double size) {
        cpu::Window found{sound ? static_cast<int>(size) : 0, read("stride", axis, 1), 0, read("dilation", axis, 1)};
        const int reach = found.dilation * (found.size - 1);
        if (step["padding"].text == "same" && reach % 2 == 0) {
            found.padding = reach / 2;
        } else if (step["padding"].text != "valid") {
            found.padding = read("padding", axis, 0);
        }
        return found;
    };
    const std::pair windows{window(0, height), window(1, width)};
    return sound ? std::optional(windows) : std::nullopt;
}

}  // namespace sconce::rewrites
