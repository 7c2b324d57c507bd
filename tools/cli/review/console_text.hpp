// The part of ../console.hpp that needs no JSON library, which is slow to compile.
#pragma once

#include <filesystem>
#include <string>

namespace sconce::cli {

std::filesystem::path to_path(const std::string& utf8);
std::string to_utf8(const std::filesystem::path& path);
std::string fixed(double value, int decimals);
void tell(const std::string& line);

}  // namespace sconce::cli
