#include "libtorch/libtorch.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/GradMode.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/runtime/print_handler.h>
#include <torch/version.h>

#include <mutex>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "libtorch/cuda/stream.hpp"
#include "memory/host_pool.hpp"
#include "os/library.hpp"
#include "os/path.hpp"

namespace sconce {
namespace {

/// Set only on the engine's own threads. A host that uses the same LibTorch keeps its output, and is not capped.
thread_local Log thread_log = nullptr;
thread_local std::int64_t refused_on_cpu = 0;

class TorchAllocator final : public c10::Allocator {
public:
    c10::DataPtr allocate(std::size_t bytes) override try {
        const bool pooled = bytes > 0 && Stream::exists() && Stream::current().device().is_cpu();
        void* data = pooled ? allocate_host(bytes) : c10::alloc_cpu(bytes);
        return {data, data, &release, c10::Device(c10::kCPU)};
    } catch (...) {
        ++refused_on_cpu;
        throw;
    }

    c10::DeleterFnPtr raw_deleter() const override { return &release; }

    void copy_data(void* target, const void* source, std::size_t bytes) const override {
        default_copy_data(target, source, bytes);
    }

private:
    static void release(void* data) {
        if (!release_host(data)) c10::free_cpu(data);
    }
};

void share_rows(int height, int grain, const RowWork& work) {
    at::parallel_for(0, height, grain, [&](std::int64_t first, std::int64_t last) {
        work(static_cast<int>(first), static_cast<int>(last));
    });
}

class WarningsToLog final : public c10::WarningHandler {
public:
    void process(const c10::Warning& warning) override {
        // Every scripted torchvision detector says this, and it asks nothing of the user.
        const bool routine = warning.msg().find("(Losses, Detections) tuple") != std::string::npos;
        thread_log(routine ? SCONCE_LOG_DEBUG : SCONCE_LOG_WARNING, "LibTorch: " + warning.msg());
    }
};

void print_to_log(const std::string& text) {
    if (thread_log != nullptr) {
        thread_log(SCONCE_LOG_DEBUG, cat("the network prints: ", trim(text)));
    } else {
        torch::jit::getDefaultPrintHandler()(text);
    }
}

void set_switches() {
    c10::SetCPUAllocator(&immortal<TorchAllocator>(), 1);
    at::Context& context = at::globalContext();
    context.setAllowTF32CuDNN(false);
    context.setAllowTF32CuBLAS(false);
    // Plans that are picked by timing differ from run to run, and stall every new shape.
    context.setBenchmarkCuDNN(false);
    context.setDeterministicCuDNN(true);
    // Networks run in the bare interpreter. This is for any call that is not inlined, which gets an executor of its
    // own.
    torch::jit::getExecutorMode() = true;
    torch::jit::getProfilingMode() = false;
    torch::jit::setPrintHandler(print_to_log);
}

}  // namespace

void start_libtorch() {
    set_default_cpu_threads(at::get_num_threads);
#ifdef SCONCE_WITH_CUDA
    install_cuda(libtorch_cuda());
#endif
}

void enter_libtorch(Log log) {
    if (thread_log != nullptr) return;
    static const Log first_log = (set_switches(), log);
    thread_log = first_log;
    c10::WarningUtils::set_warning_handler(&immortal<WarningsToLog>());
    c10::GradMode::set_enabled(false);
    if (at::get_num_threads() != cpu_threads()) at::set_num_threads(cpu_threads());
    share_rows_with(share_rows);
}

std::int64_t refused_allocations(const Device& device) {
    if (device.is_cpu()) return refused_on_cpu;
    return c10::getDeviceAllocator(c10::kCUDA)->getDeviceStats(torch_device(device).index()).num_ooms;
}

void load_torch_library() {
    const auto folder = os::folder_holding(reinterpret_cast<void*>(&c10::alloc_cpu));
    os::load_library(folder / os::library_file("torch"), SCONCE_ERROR_ENGINE);
}

void load_operator_libraries(const std::vector<std::string>& libraries) {
    if (!libraries.empty()) load_torch_library();
    for (const std::string& library : libraries) os::load_library(os::to_path(library), SCONCE_ERROR_OPTION);
}

std::string missing_operators_text(const std::vector<std::string>& missing) {
    return cat(missing.size() == 1 ? "uses the operator " : "uses the operators ", join(missing), ", which LibTorch ",
               libtorch_version(), " does not have. Name the library that does with the option operators=PATH");
}

std::optional<void*> stream_for([[maybe_unused]] const at::Tensor& tensor) {
#ifdef SCONCE_WITH_CUDA
    if (tensor.is_cuda()) return current_cuda_stream(tensor.get_device());
#endif
    return std::nullopt;
}

std::shared_ptr<void> claim_quantized_engine(const std::string& name) {
    struct EngineClaims {
        std::mutex mutex;
        c10::QEngine usual = at::globalContext().qEngine();
        std::weak_ptr<c10::QEngine> held;
    };
    auto& claims = immortal<EngineClaims>();
    const std::lock_guard lock(claims.mutex);
    const auto name_of = [](c10::QEngine engine) { return lower_case(c10::toString(engine)); };
    const std::string wanted = name.empty() ? name_of(claims.usual) : name;
    if (const auto held = claims.held.lock()) {
        if (name_of(*held) == wanted) return held;
        fail(SCONCE_ERROR_RECIPE, "the quantised engine ", wanted, " cannot be set while a model that uses ",
             name_of(*held), " is open: there is one for the whole process");
    }
    for (const c10::QEngine engine : at::Context::supportedQEngines()) {
        if (name_of(engine) != wanted) continue;
        at::globalContext().setQEngine(engine);
        auto token = std::make_shared<c10::QEngine>(engine);
        claims.held = token;
        return token;
    }
    fail(SCONCE_ERROR_RECIPE, "quantized_engine is ", wanted, ", which this LibTorch or this processor does not have");
}

std::string libtorch_version() { return TORCH_VERSION; }

std::string current_cause() {
    std::string text;
    try {
        throw;
    } catch (const c10::Error& error) {
        text = error.what_without_backtrace();
    } catch (...) {
        text = current_error().what();
    }
    // The interpreter puts its tracebacks first, and then a line such as "RuntimeError: the cause".
    if (const std::size_t here = text.rfind("<--- HERE");
        here != std::string::npos && text.find("Traceback of") < here) {
        const std::size_t name_end = std::min(text.find("Error: ", here), text.find("Exception: ", here));
        if (name_end != std::string::npos) text.erase(0, text.find(' ', name_end));
    }
    constexpr std::size_t longest = 600;
    return std::string(trim(std::string_view(text).substr(0, std::min(text.find("\nException raised from"), longest))));
}

void rethrow_as(sconce_status status, const std::string& prefix, Device& device) {
    // The interpreter passes on only an exception's text, not its type.
    const std::string cause = current_cause();
    for (const char* sign : {"out of memory", "more than memory_limit=", "ALLOC_FAILED", "ALLOCATION_FAILED",
                             "can't allocate memory", "bad_alloc"}) {
        if (cause.find(sign) != std::string::npos) fail(SCONCE_ERROR_OUT_OF_MEMORY, out_of_memory_text(device));
    }
    const sconce_status own = current_error().status();
    fail(own == SCONCE_ERROR_INTERNAL ? status : own, own == SCONCE_ERROR_INTERNAL ? prefix : "", cause);
}

}  // namespace sconce
