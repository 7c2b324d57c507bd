// Max pooling without the indices, which LibTorch works out and stores even where nothing reads them.
#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {

Matches match_max_pool(const Step& step, const RewriteTarget& target) {
    if (!step.is({"aten::max_pool2d"}) || (!target.gpu && target.routines == nullptr) ||
        step["ceil_mode"].number() != 0.0)
        return {};
    const std::vector<double>& size = step["kernel_size"].numbers;
    if (size.empty() || size.size() > 2) return {};
    const auto windows = windows_of(step, size.front(), size.back());
    const auto is_allowed = [](const cpu::Window& axis) { return axis.padding <= axis.size / 2; };
    if (!windows || !is_allowed(windows->first) || !is_allowed(windows->second)) return {};
    return {{{&step}, {step.input(0)}, PoolPlan{windows->first, windows->second}}};
}

}  // namespace sconce::rewrites
