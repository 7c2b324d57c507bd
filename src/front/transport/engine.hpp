// Where models run: in the host's process, or in a worker.
#pragma once

#include <filesystem>

#include "transport/connection.hpp"
#include "transport/options.hpp"

namespace sconce {

class ModelVersion;

class Engine {
public:
    struct History {
        std::uint32_t process_id = 0, restarts = 0;
        sconce_status last_fault = SCONCE_OK;
    };

    virtual ~Engine() = default;
    virtual bool is_isolated() const = 0;

    /// Loads or starts it if need be, and waits for a restart, back-off included.
    virtual std::shared_ptr<Connection> connection() = 0;

    /// Until it is forgotten, every new worker loads the version again.
    virtual void keep(const std::shared_ptr<ModelVersion>& /*version*/) {}

    /// Returns whether it was the last.
    virtual bool forget(const ModelVersion& /*version*/) noexcept { return false; }

    virtual History history() { return {}; }
};

struct EngineChoice {
    std::shared_ptr<Engine> engine;
    std::string reason;
};

/// The name of the doctor's worker, which gets none of the host's other work.
constexpr std::string_view doctors_worker = "sconce-doctor";

/// Settles isolate=auto.
EngineChoice choose_engine(const Options& options);

/// For work that belongs to no model: a worker, unless the host has all its models in its own process.
std::shared_ptr<Connection> any_connection();

/// Why the engine must not be loaded beside these libraries, or "".
std::string clash_among(const std::vector<std::filesystem::path>& libraries);

/// Why the engine in that folder must not be loaded into this process as it now is, or "".
std::string clash_in_host(const std::filesystem::path& engine_folder);

}  // namespace sconce
