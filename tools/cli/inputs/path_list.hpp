#pragma once

#include <functional>
#include <string>

namespace sconce::cli {

/// Reads paths from a file, or from stdin for "-": one to a line, or ended by NULs. It takes UTF-8, and the UTF-16 that
/// Windows PowerShell writes.
void read_path_list(const std::string& source, const std::function<void(const std::string&)>& take);

}  // namespace sconce::cli
