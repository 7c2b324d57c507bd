#include "runtime/tuning.hpp"

#include "runtime/attempt.hpp"

namespace sconce {
namespace {

/// On a card, only FP16 has the tensor cores that channels-last feeds.
bool gains_from_tuning(const Program& program) {
    if (!program.settings.rewrites || program.facts.keeps_state || program.facts.compiled) return false;
    return program.settings.half || (program.device().is_cpu() && program.facts.cpu_only.empty());
}

}  // namespace

void tune(Program& program, const NetworkFile& file, Stream& stream, const Values& plain) {
    if (!gains_from_tuning(program)) return;
    // Only one form is on the device at a time.
    const auto rebuild = [&](bool tuned) {
        program.network.reset();
        stream.wait();
        stream.device().trim();
        program.network = file.build(stream.device(), program.settings.half, tuned);
    };
    const std::string problem = attempt(stream.device(), [&] {
        rebuild(true);
        return disagreement(plain, run_probe(program, stream, 1, probe_seed), program.settings.half);
    });
    if (problem.empty()) return;
    program.warn("it runs plainly, because its tuned, channels-last form does not match: " + problem);
    rebuild(false);
}

}  // namespace sconce
