#pragma once

#include <filesystem>

namespace sconce::os {

/// The folder of the library that holds this code. From this call on, that library stays loaded.
std::filesystem::path own_folder();

/// "libNAME.so" or "NAME.dll".
std::filesystem::path library_file(const char* name);

/// Loads a library by its full path, for good, and returns one of its functions.
void* load_function(const std::filesystem::path& library, const char* function);

}  // namespace sconce::os
