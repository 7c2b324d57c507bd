#include "backend/libtorch/libtorch.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/runtime/print_handler.h>
#include <torch/version.h>

#include <mutex>

#include "base/error.hpp"
#include "base/immortal.hpp"

namespace sconce {
namespace {

thread_local NetworkLog thread_log = nullptr;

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

int set_switches(int cpu_threads) {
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
    if (cpu_threads > 0) at::set_num_threads(cpu_threads);
    return at::get_num_threads();
}

}  // namespace

int enter_network_thread(int cpu_threads, NetworkLog log) {
    static const int in_force = set_switches(cpu_threads);
    if (cpu_threads != 0 && cpu_threads != in_force) {
        fail(SCONCE_ERROR_OPTION, "threads=", cpu_threads, " cannot be set: the first model fixed it at ", in_force,
             " for the whole process");
    }
    thread_log = log;
    c10::WarningUtils::set_warning_handler(&immortal<WarningsToLog>());
    c10::GradMode::set_enabled(false);
    at::internal::lazy_init_num_threads();
    return in_force;
}

std::shared_ptr<void> claim_quantized_engine(const std::string& name) {
    struct Claims {
        std::mutex mutex;
        c10::QEngine usual = at::globalContext().qEngine();
        std::weak_ptr<c10::QEngine> held;
    };
    auto& claims = immortal<Claims>();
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
    for (const char* sign :
         {"out of memory", "more than memory_limit=", "ALLOC_FAILED", "can't allocate memory", "bad_alloc"}) {
        if (cause.find(sign) != std::string::npos) fail(SCONCE_ERROR_OUT_OF_MEMORY, out_of_memory_text(device));
    }
    const sconce_status own = current_error().status();
    fail(own == SCONCE_ERROR_INTERNAL ? status : own, own == SCONCE_ERROR_INTERNAL ? prefix : "", cause);
}

}  // namespace sconce
