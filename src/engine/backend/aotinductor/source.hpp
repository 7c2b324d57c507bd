// What a package's generated C++ tells of it. Nothing else in a package records its inputs, and the library checks
// them only if the whole process has an environment variable, and then not their rank.
#pragma once

#include <string_view>

#include "aotinductor/input.hpp"

namespace sconce {

struct CompiledFacts {
    std::vector<CompiledInput> inputs;
    std::uint64_t weight_bytes = 0;
    bool keeps_state = false;    ///< A kernel writes to a weight.
    bool reads_kernels = false;  ///< From files, at their first use.
    bool waits_for_values = false;
};

/// Fails if the package could not be run safely by what the source says. `name` is the package's.
CompiledFacts read_source(std::string_view source, const std::string& name);

}  // namespace sconce
