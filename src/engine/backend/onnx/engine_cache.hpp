// Engines that took minutes to build, kept on disk.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

namespace sconce::onnx {

class EngineCache {
public:
    using Report = std::function<void(const std::string&)>;

    /// `key` names all that an engine depends on: the model, the GPU, the driver, the libraries and the settings.
    /// `report` hears of a build when it starts and why, after every `interval`, and when it ends.
    EngineCache(const std::filesystem::path& root, std::string key, Report report,
                std::chrono::milliseconds interval = std::chrono::seconds(10));

    /// Calls `open` with a folder. If that holds an engine, `open` loads it, and otherwise builds one into it.
    /// An entry that is damaged, or that `open` fails on, is built again. Other processes see only whole entries.
    void use(const std::function<void(const std::filesystem::path&)>& open) const;

    /// What the entry's files take, which is about what the engine takes on the GPU.
    std::uint64_t bytes() const;

private:
    /// The key, and the SHA-256 of each file in that folder.
    std::string list_contents(const std::filesystem::path& folder) const;
    std::string why_unusable() const;
    void build(const std::function<void(const std::filesystem::path&)>& open) const;

    std::string key_;
    std::filesystem::path entry_;
    Report report_;
    std::chrono::milliseconds interval_;
};

}  // namespace sconce::onnx
