#include "os/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "base/text.hpp"

namespace sconce::os {

int processor_cores() {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::set<std::string> cores;
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
        if (!CPU_ISSET(processor, &allowed)) continue;
        std::string siblings = cat(processor);
        std::ifstream(cat("/sys/devices/system/cpu/cpu", processor, "/topology/thread_siblings_list")) >> siblings;
        cores.insert(siblings);
    }
    return std::max(static_cast<int>(cores.size()), 1);
}

}  // namespace sconce::os
