#include "doctor/machine.hpp"

#include "os/installation.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "os/process.hpp"
#include "protocol/engine_library.hpp"
#include "transport/transport.hpp"

namespace sconce::doctor {
namespace {

#ifdef _WIN32
#define SCONCE_DRIVER_CALL __stdcall
#else
#define SCONCE_DRIVER_CALL
#endif

/// The newest CUDA that the driver supports, as 13000 for 13.0, or 0. Asking starts nothing on a GPU.
int drivers_cuda() {
    int version = 0;
    try {
        using Ask = int(SCONCE_DRIVER_CALL*)(int*);
        reinterpret_cast<Ask>(os::load_function(os::cuda_driver_file(), "cuDriverGetVersion"))(&version);
    } catch (const Error&) {
        // There is no driver.
    }
    return version;
}

int leading_number(std::string_view text) {
    int number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

enum class Support { none, compiled_at_first_use, machine_code };

/// `built` is a list in CMake's terms, such as "75-real,90". Machine code runs on later GPUs of its own major version,
/// and PTX, which "-real" leaves out, on every later GPU.
Support support_for(int capability, std::string_view built) {
    Support best = Support::none;
    while (!built.empty()) {
        const std::string_view entry = built.substr(0, built.find(','));
        built.remove_prefix(std::min(entry.size() + 1, built.size()));
        const int architecture = leading_number(entry);
        // "all" and "native" name no number, which leaves the proof to the convolution.
        if (architecture == 0) return Support::machine_code;
        if (architecture > capability) continue;
        if (!entry.ends_with("-virtual") && architecture / 10 == capability / 10) return Support::machine_code;
        if (!entry.ends_with("-real")) best = Support::compiled_at_first_use;
    }
    return best;
}

}  // namespace

std::string Machine::fact(const char* key) const {
    return engine.contains(key) && engine[key].is_string() ? engine[key].get<std::string>() : "";
}

Finding Machine::cpp_runtime() const {
    for (const char* version : {"version `GLIBC", "version `CXXABI"}) {
        if (engine_problem.find(version) != std::string::npos)
            return {Grade::fail, engine_problem, "Use a newer Linux, or build Sconce on this one"};
    }
    const os::CppRuntime runtime = os::workers_cpp_runtime(engine_folder);
    const std::string found =
        runtime.file.empty() ? "there is none" : cat("version ", runtime.version, ", ", os::to_utf8(runtime.file));
    if (runtime.needed.empty()) return runtime.file.empty() ? skipped("none is loaded as a library") : passed(found);
    return {Grade::fail, cat(found, ", and the engine needs ", runtime.needed),
            "Install Sconce again, or run Microsoft's latest vc_redist.x64.exe"};
}

Finding Machine::dependencies() const {
    std::vector<std::string> needs;
    if (!engine_folder.empty()) {
        std::vector<std::filesystem::path> binaries = os::parts_loaded_by_name(engine_folder);
        binaries.insert(binaries.begin(), {engine_folder / os::worker_file(), engine_folder / os::engine_file()});
        needs = os::unmet_needs(binaries);
    }
    if (needs.empty() && !engine.is_null()) {
        return passed(cat("the engine loads from ", os::to_utf8(engine_folder), ", with ",
                          fact("libtorch").empty() ? "no LibTorch" : "LibTorch " + fact("libtorch"), " and OpenCV ",
                          fact("opencv")));
    }
    return {Grade::fail, needs.empty() ? engine_problem : join(needs, "; "),
            cat(reinstall, ". A library that is no part of Sconce comes from the system's packages")};
}

Finding Machine::conflicts() const {
    const std::string clash = clash_in_host(engine_folder);
    if (clash.empty()) return passed("this process has no other LibTorch, OpenMP or C++ runtime that would clash");
    if constexpr (sizeof(void*) < 8) return skipped(clash + ", so models always run in a worker");
    return {Grade::warn, clash, "Open models with isolate=on, and never with isolate=off"};
}

Finding Machine::nvrtc() const {
    if (!engine.contains("nvrtc_problem")) return skipped("only a model on a GPU needs it");
    const std::string problem = fact("nvrtc_problem");
    if (problem.empty()) return passed("it compiles a kernel");
    return {engine.at("cards").empty() ? Grade::warn : Grade::fail, "it cannot compile a kernel: " + problem,
            reinstall};
}

Finding Machine::driver(std::int32_t device) const {
    if (device == Settings::cpu) return skipped("the options choose the CPU");
    const bool is_known = !engine.is_null();
    if (is_known && engine.at("cuda").is_null()) {
        if (!os::has_nvidia_gpu() && device == Settings::any_device) return skipped("this build is CPU-only");
        return {device == Settings::any_device ? Grade::warn : Grade::fail, "this build is CPU-only, and uses no GPU",
                "Install a build with CUDA"};
    }
    const std::string needed = is_known ? engine.at("cuda").get<std::string>() : "";
    const std::string advice =
        "Install NVIDIA's driver" + (is_known ? " for CUDA " + needed : "") + ", and restart the PC";
    const int version = drivers_cuda();
    const std::string found = cat("the driver supports CUDA ", version / 1000, '.', version % 1000 / 10);
    if (is_known && !engine.at("cards").empty())
        return passed(cat(version == 0 ? "the driver works" : found, ", and this build uses ", needed));
    if (version == 0) {
        if (os::has_nvidia_gpu()) return {Grade::fail, "there is an NVIDIA GPU, and no driver for it", advice};
        if (device == Settings::any_device) return skipped("there is no NVIDIA GPU, so models run on the CPU");
        return {Grade::fail, "there is neither an NVIDIA GPU nor a driver", "Fit a GPU, or use device=cpu"};
    }
    if (version / 1000 < leading_number(needed)) {
        const bool matters = os::has_nvidia_gpu() || device != Settings::any_device;
        return {matters ? Grade::fail : Grade::warn, cat(found, ", and this build needs ", needed), advice};
    }
    return passed(found);
}

Finding Machine::gpu(std::int32_t device) const {
    if (device == Settings::cpu) return skipped("the options choose the CPU");
    if (engine.is_null()) return skipped("the engine does not load");
    if (engine.at("cuda").is_null()) return skipped("this build is CPU-only");
    const auto& gpus = engine.at("cards");
    const auto index = static_cast<std::size_t>(std::max(device, 0));
    if (index >= gpus.size()) {
        if (device == Settings::any_device && !os::has_nvidia_gpu()) return skipped("there is no NVIDIA GPU");
        const std::string why =
            gpus.empty() ? engine.at("cards_problem").get<std::string>() : cat("the last is cuda:", gpus.size() - 1);
        return {Grade::fail, cat("cuda:", index, " cannot be used: ", why),
                "See whether nvidia-smi lists it, and whether CUDA_VISIBLE_DEVICES hides it"};
    }
    const int capability = gpus[index].at("capability");
    const std::string built = engine.at("architectures");
    const std::string found = cat(gpus[index].at("name").get<std::string>(), " is sm_", capability, ", with ",
                                  size_text(gpus[index].at("memory")), ", and this build is for ", built);
    const Support support = support_for(capability, built);
    if (support == Support::machine_code) return passed(found);
    if (support == Support::none)
        return {Grade::fail, found, "Use a GPU that it is built for, or a build for this GPU"};
    return {Grade::warn, found,
            "The driver must first compile its code, which can take minutes. A newer build need not"};
}

}  // namespace sconce::doctor
