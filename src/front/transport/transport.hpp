// Where models run: in the host's process, or in a worker.
#pragma once

#include <filesystem>

#include "transport/connection.hpp"
#include "transport/options.hpp"

namespace sconce {

/// A model that every new worker must load again.
class Reloadable {
public:
    virtual ~Reloadable() = default;
    virtual std::uint64_t id() const = 0;
    virtual const std::string& name() const = 0;

    /// After a load its requests wait until resume().
    virtual void load(const std::shared_ptr<Connection>& target) = 0;
    virtual void resume() noexcept = 0;
    virtual bool is_loaded_in(const Connection& target) = 0;

    /// Fails the requests that wait, and new ones until it resumes.
    virtual void refuse_requests(const Error& error, bool for_good) noexcept = 0;
};

class Transport {
public:
    struct History {
        std::uint32_t process_id = 0, restarts = 0;
        sconce_status last_fault = SCONCE_OK;
    };

    virtual ~Transport() = default;
    virtual bool is_isolated() const = 0;

    /// Loads or starts it if need be, and waits for a restart, back-off included.
    virtual std::shared_ptr<Connection> connection() = 0;

    /// Until it is forgotten, every new worker loads the model again.
    virtual void keep(const std::shared_ptr<Reloadable>& /*model*/) {}

    /// Returns whether it was the last.
    virtual bool forget(const Reloadable& /*model*/) noexcept { return false; }

    virtual History history() { return {}; }
};

struct TransportChoice {
    std::shared_ptr<Transport> transport;
    std::string reason;
};

/// The name of the doctor's worker, which gets none of the host's other work.
constexpr std::string_view doctors_worker = "sconce-doctor";

/// Settles isolate=auto.
TransportChoice choose_transport(const Options& options);

/// For work that belongs to no model: a worker, unless the host has all its models in its own process.
std::shared_ptr<Connection> any_connection();

/// Why the engine must not be loaded beside these libraries, or "".
std::string clash_among(const std::vector<std::filesystem::path>& libraries);

/// Why the engine in that folder must not be loaded into this process as it now is, or "".
std::string clash_in_host(const std::filesystem::path& engine_folder);

}  // namespace sconce
