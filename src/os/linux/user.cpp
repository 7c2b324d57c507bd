#include "os/user.hpp"

#include <cstdlib>

#include "os/process.hpp"

namespace sconce::os {

std::filesystem::path cache_folder() {
    if (const std::filesystem::path caches = environment("XDG_CACHE_HOME"); caches.is_absolute())
        return caches / "sconce";
    const std::filesystem::path home = environment("HOME");
    return home.is_absolute() ? home / ".cache" / "sconce" : "";
}

void set_environment(const char* name, const char* value) {
    if (environment(name) != value) setenv(name, value, 1);
}

}  // namespace sconce::os
