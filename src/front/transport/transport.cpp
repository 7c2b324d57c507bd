#include "transport/transport.hpp"

#include <atomic>

#include "base/immortal.hpp"
#include "log/log.hpp"
#include "os/installation.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "os/process.hpp"
#include "protocol/engine_library.hpp"
#include "transport/supervisor.hpp"

namespace sconce {
namespace {

/// Why the engine cannot work in this process at all, or "".
std::string obstacle(const std::filesystem::path& engine_folder) {
    if constexpr (sizeof(void*) < 8) return "the host is a 32-bit program";
    const os::CppRuntime runtime = os::hosts_cpp_runtime(engine_folder);
    if (runtime.needed.empty()) return "";
    return cat("the host has loaded version ", runtime.version, " of the C++ runtime, ", os::to_utf8(runtime.file),
               ", and the engine needs ", runtime.needed);
}

/// Windows gives the engine a loaded DLL of the name that it asks for, from whatever folder and of whatever version.
std::string namesake_among(const std::vector<std::filesystem::path>& libraries, const std::filesystem::path& folder) {
    for (const std::filesystem::path& library : libraries) {
        const std::string name = lower_case(os::to_utf8(library.filename()));
        // The C++ runtime, whose parts all have 140 in their names, is judged by its version.
        if (!name.ends_with(".dll") || name.starts_with("sconce") || name.find("140") != std::string::npos) continue;
        std::error_code error;
        const std::filesystem::path ours = folder / library.filename();
        if (std::filesystem::exists(ours, error) && !std::filesystem::equivalent(ours, library, error))
            return cat("the host has loaded a ", name, " of its own, ", os::to_utf8(library));
    }
    return "";
}

/// Why the engine may crash in this process, or "".
std::string hazard(const std::filesystem::path& engine_folder) {
    const std::vector<std::filesystem::path> libraries = os::loaded_libraries();
    const std::string clash = clash_among(libraries);
    return clash.empty() ? namesake_among(libraries, engine_folder) : clash;
}

class DirectConnection final : public Connection {
public:
    static const std::shared_ptr<DirectConnection>& instance() {
        struct Only {
            std::shared_ptr<DirectConnection> connection = std::make_shared<DirectConnection>();
        };
        return immortal<Only>().connection;
    }

    bool is_loaded() const { return engine_ != nullptr; }
    bool has_lost_device() const override { return lost_device_; }

    /// Tried again if it fails.
    void load() {
        const std::lock_guard lock(loading_);
        if (is_loaded()) return;
        const std::filesystem::path folder = os::find_engine_folder();
        if (const std::string why = obstacle(folder); !why.empty())
            fail(SCONCE_ERROR_ENGINE, "isolate=off cannot work, because ", why, ". Use isolate=on");
        if (const std::string why = hazard(folder); !why.empty())
            log::write(SCONCE_LOG_WARNING, "isolate=off may crash, because ", why);
        engine_ = os::load_engine(folder, port<from_engine>);
    }

    /// While the engine loads, its own LibTorch would look like the host's.
    std::string clash(const std::filesystem::path& engine_folder) {
        const std::lock_guard lock(loading_);
        if (is_loaded()) return "";
        const std::string why = obstacle(engine_folder);
        return why.empty() ? hazard(engine_folder) : why;
    }

private:
    static std::string from_engine(std::string_view bytes) { return instance()->serve(bytes); }

    std::string exchange(std::string bytes, Timeout /*timeout*/) override {
        try {
            return send_bytes(engine_, bytes);
        } catch (const Error& error) {
            std::string text = error.what();
            note(error.status(), text);
            throw Error(error.status(), text);
        }
    }

    void tell(std::string bytes) override { send_bytes(engine_, bytes); }

    void attach(std::uint64_t buffer, const os::Mapping& mapping) override {
        send(engine_.load(),
             message::Attach{{}, buffer, reinterpret_cast<std::uintptr_t>(mapping.data()), mapping.size()});
    }

    void note(sconce_status status, std::string& error) override {
        if (status != SCONCE_ERROR_DEVICE_LOST) return;
        lost_device_ = true;
        error =
            "the GPU is of no use until this process ends. Without isolate=off, Sconce recovers by itself. " + error;
    }

    std::mutex loading_;
    std::atomic<SconcePort> engine_{nullptr};
    std::atomic<bool> lost_device_{false};
};

class DirectTransport final : public Transport {
public:
    bool is_isolated() const override { return false; }

    std::shared_ptr<Connection> connection() override {
        DirectConnection::instance()->load();
        return DirectConnection::instance();
    }
};

class WorkerRegistry {
public:
    /// The shared one, which has no name, stays as the engine in the host's process would. A named one ends with
    /// its last model.
    std::shared_ptr<Transport> named(const std::string& name) {
        const std::lock_guard lock(mutex_);
        std::erase_if(by_name_, [](const auto& entry) { return entry.second.expired(); });
        std::shared_ptr<Transport> worker = by_name_[name].lock();
        if (!worker) by_name_[name] = worker = start_worker();
        if (name.empty()) shared_ = worker;
        if (name != doctors_worker) host_has_isolated_ = true;
        return worker;
    }

    /// Null until a model has been isolated.
    std::shared_ptr<Transport> any() {
        std::unique_lock lock(mutex_);
        if (!host_has_isolated_) return nullptr;
        for (const auto& [name, kept] : by_name_) {
            if (std::shared_ptr<Transport> worker = kept.lock(); worker && name != doctors_worker) return worker;
        }
        lock.unlock();
        return named("");
    }

private:
    std::mutex mutex_;
    std::map<std::string, std::weak_ptr<Transport>> by_name_;
    std::shared_ptr<Transport> shared_;
    bool host_has_isolated_ = false;
};

/// Empty if the model is to run in the host's process.
std::string why_a_worker(const Options& options) {
    if (options.isolate == Isolate::on || !options.worker.empty()) return "the options ask for it";
    std::string clash = DirectConnection::instance()->is_loaded() ? "" : clash_in_host(os::find_engine_folder());
    if (!clash.empty() || lower_case(trim(os::environment("SCONCE_ISOLATE"))) == "off") return clash;
    return "that is the default";
}

}  // namespace

std::string clash_among(const std::vector<std::filesystem::path>& libraries) {
    std::string openmp;
    for (const std::filesystem::path& library : libraries) {
        std::string name = lower_case(os::to_utf8(library.filename()));
        name = name.substr(0, name.find_first_of(".-"));
        if (name.starts_with("lib")) name.erase(0, 3);
        if (name == "c10" || name == "torch" || name == "torch_cpu")
            return "the host has loaded a LibTorch of its own, " + os::to_utf8(library);
        // Intel's and LLVM's. GNU's is the one that LibTorch uses on Linux, and Microsoft's lives beside any other.
        if (name.starts_with("iomp5") || name == "omp" || name == "omp140") openmp = os::to_utf8(library);
    }
    return openmp.empty() ? "" : "the host has loaded an OpenMP runtime that clashes with LibTorch's, " + openmp;
}

std::string clash_in_host(const std::filesystem::path& engine_folder) {
    return DirectConnection::instance()->clash(engine_folder);
}

TransportChoice choose_transport(const Options& options) {
    if (options.isolate == Isolate::off) return {std::make_shared<DirectTransport>(), "the options ask for it"};
    const std::string reason = why_a_worker(options);
    if (reason.empty()) return {std::make_shared<DirectTransport>(), "SCONCE_ISOLATE is off"};
    return {immortal<WorkerRegistry>().named(options.worker), reason};
}

std::shared_ptr<Connection> any_connection() {
    std::shared_ptr<Transport> transport = immortal<WorkerRegistry>().any();
    if (!transport && DirectConnection::instance()->is_loaded()) return DirectConnection::instance();
    if (!transport) transport = choose_transport({}).transport;
    // A named worker must not end under the caller.
    const auto both = std::make_shared<std::pair<std::shared_ptr<Transport>, std::shared_ptr<Connection>>>(
        transport, transport->connection());
    return {both, both->second.get()};
}

}  // namespace sconce
