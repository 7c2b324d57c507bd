#include "os/cores.hpp"

#include <algorithm>
#include <vector>

#include "os/windows/win32.hpp"

namespace sconce::os {

int processor_cores() {
    DWORD bytes = 0;
    GetLogicalProcessorInformation(nullptr, &bytes);
    std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> entries(bytes / sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
    DWORD_PTR allowed = 0;
    DWORD_PTR all = 0;
    if (!GetLogicalProcessorInformation(entries.data(), &bytes)) return 1;
    // The mask is empty for a process that spans several groups of processors.
    if (!GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) || allowed == 0) allowed = ~DWORD_PTR{0};
    const auto cores = std::count_if(entries.begin(), entries.end(), [&](const auto& entry) {
        return entry.Relationship == RelationProcessorCore && (entry.ProcessorMask & allowed) != 0;
    });
    return std::max(static_cast<int>(cores), 1);
}

}  // namespace sconce::os
