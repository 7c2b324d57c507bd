#include "runtime/tuning.hpp"

#include <algorithm>

#include "runtime/attempt.hpp"
#include "runtime/front.hpp"

namespace sconce {
namespace {

using Names = std::vector<std::string>;

/// On a card, only FP16 has the tensor cores that channels-last feeds.
bool gains_from_tuning(const Program& program) {
    if (!program.settings.rewrites || program.facts.keeps_state || program.facts.compiled) return false;
    return program.settings.half || (program.device().is_cpu() && program.facts.cpu_only.empty());
}

/// The outputs, and the floats from which the network selects them. Class ids there change with any rounding.
Values run_witnessed(const Program& program, Stream& stream, int seed) {
    const Tensors inputs = allocate_probe(program, stream, 1);
    fill_probe(program, stream, inputs, seed);
    Tensors outputs = program.network->run(inputs, OutputForm::witnessed);
    const auto witnesses = outputs.begin() + std::min(std::ssize(outputs), std::ssize(program.outputs));
    outputs.erase(std::remove_if(witnesses, outputs.end(), [](const Tensor& one) { return one.type != Type::float32; }),
                  outputs.end());
    return program.network->read(outputs);
}

/// What the forms of a network are compared by.
struct Evidence {
    Values plain;
    bool witnessed = false;
};

/// Empty if a tuned form that gives `evidence` is proven by that. It takes up witnesses if the outputs do not serve.
std::string find_evidence(const Program& program, Stream& stream, Evidence& evidence) {
    std::string doubt = why_unproven(program, evidence.plain, run_probe(program, stream, 1, probe_seed + 1));
    if (doubt.empty()) return "";
    const std::size_t outputs = evidence.plain.size();
    evidence = {run_witnessed(program, stream, probe_seed), true};
    const Values other = run_witnessed(program, stream, probe_seed + 1);
    for (std::size_t i = outputs; i < std::min(evidence.plain.size(), other.size()); ++i) {
        if (evidence.plain[i] != other[i]) return "";
    }
    return doubt;
}

class Tuner {
public:
    Tuner(Program& program, const NetworkFile& file, Stream& stream, const Evidence& evidence)
        : program_(program), file_(file), stream_(stream), evidence_(evidence) {}

    /// Builds the tuned form without those rewrites, and says how it differs from the plain one, if it does.
    std::string try_without(const Names& rewrites) {
        return attempt(stream_.device(), [&] {
            clear();
            program_.set_network(file_.build_without(stream_.device(), program_.settings.half, rewrites));
            return disagreement(program_, evidence_.plain,
                                evidence_.witnessed ? run_witnessed(program_, stream_, probe_seed)
                                                    : run_probe(program_, stream_, 1, probe_seed));
        });
    }

    /// Leaves out rewrites until none is left, since one may take up the steps that another has let go. Returns them.
    Names strip(std::string& problem) {
        Names left_out;
        while (program_.network && !program_.network->rewrites().empty()) {
            for (const auto& [name, places] : program_.network->rewrites()) left_out.push_back(name);
            problem = try_without(left_out);
        }
        return left_out;
    }

    /// Takes the rewrites back one at a time, and keeps each that leaves the answer as it is.
    void restore(const Names& rewrites) {
        Names left_out = rewrites;
        std::string problem;
        for (const std::string& name : rewrites) {
            Names fewer = left_out;
            std::erase(fewer, name);
            problem = try_without(fewer);
            if (problem.empty()) {
                left_out = fewer;
            } else {
                program_.warn(
                    cat("it runs without the rewrite \"", name, "\", with which it does not match: ", problem));
            }
        }
        if (problem.empty()) return;
        clear();
        program_.set_network(file_.build_without(stream_.device(), program_.settings.half, left_out));
    }

    void give_up(const std::string& problem) {
        program_.warn("it runs plainly, because its tuned, channels-last form does not match: " + problem);
        clear();
        program_.set_network(file_.build(stream_.device(), program_.settings.half, false));
    }

private:
    /// Only one form is on the device at a time.
    void clear() {
        program_.network.reset();
        stream_.wait();
        stream_.device().trim();
    }

    Program& program_;
    const NetworkFile& file_;
    Stream& stream_;
    const Evidence& evidence_;
};

}  // namespace

void tune(Program& program, const NetworkFile& file, Stream& stream, const Values& plain) {
    if (!gains_from_tuning(program)) return;
    Evidence evidence{plain};
    const std::string doubt = attempt(stream.device(), [&] { return find_evidence(program, stream, evidence); });
    if (!doubt.empty()) {
        front::log(SCONCE_LOG_INFO,
                   cat(program.name, " runs plainly, because a faster form cannot be checked: ", doubt));
        return;
    }
    Tuner tuner(program, file, stream, evidence);
    std::string problem = tuner.try_without({});
    if (problem.empty()) return;
    const Names rewrites = tuner.strip(problem);
    if (problem.empty()) {
        tuner.restore(rewrites);
    } else {
        tuner.give_up(problem);
    }
}

}  // namespace sconce
