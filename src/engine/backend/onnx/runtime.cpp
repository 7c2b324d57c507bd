#include "onnx/runtime.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "memory/host_pool.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "os/user.hpp"

namespace sconce::onnx {
namespace {

thread_local std::optional<Error> kept_error;

/// It has a name of its own, so that a host that asks the system for its own copy never gets this one.
std::filesystem::path library_path() { return runtime_folder() / os::library_file("sconce_onnxruntime"); }

const OrtApiBase& load_library() {
    // Its official builds report their use over the network. Nothing else stops all of that.
    static std::once_flag once;
    std::call_once(once, [] { os::set_environment("ORT_DISABLE_TELEMETRY", "1"); });
    return *reinterpret_cast<decltype(&OrtGetApiBase)>(os::load_function(library_path(), "OrtGetApiBase"))();
}

/// Its errors come back as exceptions too, and trials at open cause some on purpose.
void ORT_API_CALL log_line(void* log, OrtLoggingLevel /*severity*/, const char* /*category*/, const char* /*session*/,
                           const char* /*place*/, const char* text) {
    reinterpret_cast<Log>(log)(SCONCE_LOG_DEBUG, cat("ONNX Runtime: ", text));
}

/// A device's pool, as ONNX Runtime asks for memory. It throws when the pool refuses, as ONNX Runtime's own arena does.
class OnnxAllocator : public OrtAllocator {
public:
    explicit OnnxAllocator(int gpu)
        : OrtAllocator{},
          is_cpu_(gpu == cpu_index),
          memory_(is_cpu_ ? "Cpu" : "Cuda", OrtDeviceAllocator, std::max(gpu, 0), OrtMemTypeDefault) {
        version = ORT_API_VERSION;
        Alloc = [](OrtAllocator* self, std::size_t bytes) { return static_cast<OnnxAllocator*>(self)->take(bytes); };
        Free = [](OrtAllocator* self, void* block) { static_cast<OnnxAllocator*>(self)->give_back(block); };
        Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* {
            return static_cast<const OnnxAllocator*>(self)->memory_;
        };
    }

private:
    void* take(std::size_t bytes) try {
        if (bytes == 0) return nullptr;
        if (is_cpu_) return allocate_host(bytes);
        std::shared_ptr<void> block = Stream::current().allocate(bytes);
        const std::lock_guard lock(mutex_);
        return blocks_.emplace(block.get(), block).first->first;
    } catch (...) {
        keep_current_error();
        throw;
    }

    void give_back(void* block) {
        if (is_cpu_) return static_cast<void>(release_host(block));
        const std::lock_guard lock(mutex_);
        blocks_.erase(block);
    }

    bool is_cpu_;
    Ort::MemoryInfo memory_;
    std::mutex mutex_;
    std::unordered_map<void*, std::shared_ptr<void>> blocks_;
};

struct Runtime {
    std::mutex mutex;
    Ort::Env environment{nullptr};
    std::map<int, OnnxAllocator> allocators;
};

/// Leaves out where in its source an error arose: "FILE:LINE", and a signature or a condition if one follows.
std::string without_source_places(std::string text) {
    for (const std::string_view mark : {".cc:", ".h:"}) {
        for (std::size_t at = 0; (at = text.find(mark)) != std::string::npos;) {
            std::size_t end = std::min(text.find(' ', at), text.size() - 1) + 1;
            for (const std::string_view last : {"was false. ", "= void] ", " : FAIL : ", ") "}) {
                const std::size_t found = text.find(last, at);
                if (found == std::string::npos || text.find("onnxruntime::", at) > found) continue;
                end = found + last.size();
                break;
            }
            const std::size_t start = text.rfind(' ', at) + 1;  // npos + 1 is the start
            text.erase(start, end - start);
        }
    }
    std::ranges::replace(text, '\n', ' ');
    text = trim(text);
    if (text.ends_with('.')) text.pop_back();
    return text;
}

}  // namespace

std::filesystem::path runtime_folder() { return os::own_folder() / "onnxruntime"; }

Ort::Env& environment(Log log, const std::string& name) {
    auto& runtime = immortal<Runtime>();
    const std::lock_guard lock(runtime.mutex);
    if (runtime.environment != nullptr) return runtime.environment;
    if (std::error_code ignored; !exists(library_path(), ignored)) {
        fail(SCONCE_ERROR_ENGINE, name, " is an ONNX model, and ONNX Runtime is not installed: there is no ",
             os::to_utf8(library_path()), ". Install Sconce again with ONNX Runtime, or put that library there");
    }
    const OrtApiBase& library = load_library();
    const OrtApi* api = library.GetApi(ORT_API_VERSION);
    if (api == nullptr) {
        fail(SCONCE_ERROR_ENGINE, os::to_utf8(library_path()), " is ONNX Runtime ", library.GetVersionString(),
             ". Install 1.", ORT_API_VERSION, " or later");
    }
    Ort::InitApi(api);
    call_runtime(SCONCE_ERROR_ENGINE, "ONNX Runtime does not start: ", [&] {
        runtime.environment = Ort::Env(ORT_LOGGING_LEVEL_WARNING, "sconce", log_line, reinterpret_cast<void*>(log));
        runtime.environment.DisableTelemetryEvents();
    });
    return runtime.environment;
}

std::string runtime_version() try { return load_library().GetVersionString(); } catch (const Error&) {
    return "";
}

bool has_provider(const std::string& provider) {
    std::error_code ignored;
    return exists(runtime_folder() / os::library_file(cat("onnxruntime_providers_", provider).c_str()), ignored);
}

const OrtMemoryInfo* lend_pool(Device& device) {
    auto& runtime = immortal<Runtime>();
    const std::lock_guard lock(runtime.mutex);
    const auto [entry, is_new] = runtime.allocators.try_emplace(device.index(), device.index());
    OnnxAllocator& allocator = entry->second;
    if (is_new) runtime.environment.RegisterAllocator(&allocator);
    return allocator.Info(&allocator);
}

void call_runtime(sconce_status status, std::string_view subject, const std::function<void()>& calls) {
    kept_error.reset();
    try {
        calls();
    } catch (const Ort::Exception& error) {
        if (const std::optional<Error> own = std::exchange(kept_error, std::nullopt)) throw Error(*own);
        fail(status, subject, without_source_places(error.what()));
    }
}

void keep_current_error() { kept_error = current_error(); }

}  // namespace sconce::onnx
