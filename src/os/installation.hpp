// Where an installation keeps its parts on this system, and the system's own parts that it relies on.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sconce::os {

/// Where the engine may be, for a front library that lies in `folder`.
std::vector<std::filesystem::path> engine_folders_near(const std::filesystem::path& folder);

std::filesystem::path engine_folder_under(const std::filesystem::path& root);

/// Where the installer put Sconce, or empty.
std::filesystem::path recorded_root();

/// The one that the installer makes, or empty where it makes none.
std::filesystem::path default_log_folder();

/// Libraries in the engine's folder that LibTorch, cuDNN or ONNX Runtime asks for later, and would not find there.
std::vector<std::filesystem::path> parts_loaded_by_name(const std::filesystem::path& engine_folder);

struct CppRuntime {
    std::filesystem::path file;  ///< Empty if there is none.
    std::string version;
    std::string needed;  ///< Empty unless this one is too old for the engine.
};

/// The copy that a worker gets.
CppRuntime workers_cpp_runtime(const std::filesystem::path& engine_folder);

/// The copy that this process has loaded, and that an engine in it would have to share.
CppRuntime hosts_cpp_runtime(const std::filesystem::path& engine_folder);

/// NVIDIA's driver, as load_library takes it.
std::filesystem::path cuda_driver_file();

/// Such as "Windows 10.0.19045".
std::string system_name();

}  // namespace sconce::os
