// What belongs to the user that this process runs as.
#pragma once

#include <filesystem>

namespace sconce::os {

/// Sconce's folder among that user's caches, which need not exist. Empty for a user without a home.
std::filesystem::path cache_folder();

/// For a library that can be told in no other way. Set it before that library loads.
void set_environment(const char* name, const char* value);

}  // namespace sconce::os
