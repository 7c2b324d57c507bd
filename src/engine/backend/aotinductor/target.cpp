#include "aotinductor/target.hpp"

#include "aotinductor/runner.hpp"
#include "base/error.hpp"
#include "libtorch/start.hpp"
#include "memory/devices.hpp"

namespace sconce {
namespace {

#ifdef _WIN32
constexpr std::string_view own_system = "win32";
#else
constexpr std::string_view own_system = "linux";
#endif

#if defined(__aarch64__) || defined(_M_ARM64)
constexpr std::string_view own_machine = "aarch64";
#else
constexpr std::string_view own_machine = "x86_64";
#endif

/// "2.11" of "2.11.0+cu130".
std::string_view release_of(std::string_view version) {
    return version.substr(0, version.find('.', version.find('.') + 1));
}

/// LibTorch's names for what the compiler may use when it notes this instruction set.
std::vector<std::string> features_of(const std::string& set) {
    if (set == "invalid_vec_isa") return {};
    if (set == "avx2") return {"avx2", "fma3", "f16c"};
    if (set == "avx512") return {"avx512_f", "avx512_dq", "avx512_vl", "avx512_bw"};
    return {set == "asimd" ? "neon" : set};
}

}  // namespace

void check_machine(const PackageContents& package) {
    const auto refuse = [&](const auto&... reason) {
        fail(SCONCE_ERROR_MODEL, package.name(), " was compiled for ", reason...);
    };
    constexpr const char* way_out = ". Compile it on a machine like this one, or use TorchScript, which runs anywhere";

    // A package that was compiled across systems notes the compiler's.
    const std::string system = package.is_for_windows() ? "win32" : package.note("AOTI_PLATFORM");
    if (system.empty() ? own_system == "win32" : system != own_system)
        refuse(system.empty() ? "another system" : "the system " + system, ", and this is ", own_system, way_out);

    std::string machine = lower_case(package.note("AOTI_MACHINE"));
    machine = machine == "amd64" ? "x86_64" : (machine == "arm64" ? "aarch64" : machine);
    if (!machine.empty() && machine != own_machine) refuse(machine, " processors, and this is ", own_machine, way_out);

    const std::string device = package.note("AOTI_DEVICE_KEY");
    if (device != "cpu" && device != "cuda")
        refuse("the device \"", device, "\", and Sconce runs on cpu and cuda. Compile it for one of those");

    // Only sconce-export notes it. Packed weights are laid out as that version's oneDNN has them.
    const std::string version = package.note("SCONCE_TORCH_VERSION");
    const std::string own_version = libtorch_version();
    if (!version.empty() && release_of(version) != release_of(own_version)) {
        refuse("PyTorch ", version, ", and Sconce has LibTorch ", own_version, ". Export it with PyTorch ",
               release_of(own_version), ", or use TorchScript");
    }

    const std::string sets = package.note("AOTI_CPU_ISA");
    for (std::size_t at = 0, end = 0; at < sets.size(); at = end + 1) {
        end = std::min(sets.find(' ', at), sets.size());
        const std::string set = sets.substr(at, end - at);
        for (const std::string& feature : features_of(lower_case(set))) {
            if (!processor_has(feature)) refuse("a processor with ", set, ", which this one lacks", way_out);
        }
    }
}

void check_gpu(const PackageContents& package, const Device& gpu) {
    const std::string noted = package.note("AOTI_COMPUTE_CAPABILITY");
    int wanted = 0;
    std::from_chars(noted.data(), noted.data() + noted.size(), wanted);
    const Gpu& own = cuda_support().gpus.at(static_cast<std::size_t>(gpu.index()));
    // A cubin serves later GPUs of its own version, and a fatbin also has PTX, for any later one. But from sm_90 on,
    // PyTorch compiles for one GPU's own features, as in sm_100a, and no other GPU runs that.
    constexpr int first_with_own_features = 90;
    const bool follows =
        wanted < first_with_own_features && (own.capability / 10 == wanted / 10 || package.holds(".fatbin"));
    if (wanted == 0 || own.capability == wanted || (own.capability > wanted && follows)) return;
    fail(SCONCE_ERROR_DEVICE, package.name(), " was compiled for a GPU of sm_", wanted, ", and ", own.name, " is sm_",
         own.capability, ". Compile it on this kind of GPU, or use TorchScript, which runs on any");
}

}  // namespace sconce
