// Finding the engine and the worker, and loading the engine. Never through PATH or the current folder.
#pragma once

#include <filesystem>

#include "protocol/link.hpp"

namespace sconce::os {

std::filesystem::path engine_file();
std::filesystem::path worker_file();

/// Where an installation whose engine lies in `engine_folder` lists its files' hashes.
std::filesystem::path manifest_folder(const std::filesystem::path& engine_folder);

/// This library's own installation; else the one that SCONCE_HOME names; else the one that the installer recorded.
/// Fails, with the places where it looked, if there is none.
std::filesystem::path find_engine_folder();

/// It is never unloaded, as LibTorch does not survive that.
SconcePort load_engine(const std::filesystem::path& folder, SconcePort front);

}  // namespace sconce::os
