#include "os/user.hpp"

#include <cstdlib>

#include "os/path.hpp"
#include "os/process.hpp"

namespace sconce::os {

std::filesystem::path cache_folder() {
    const std::filesystem::path local = to_path(environment("LOCALAPPDATA"));
    return local.is_absolute() ? local / "Sconce" : "";
}

// This sets both the C runtime's copy and the system's.
void set_environment(const char* name, const char* value) { _putenv_s(name, value); }

}  // namespace sconce::os
