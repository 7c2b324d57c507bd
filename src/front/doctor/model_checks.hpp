// The checks that run a model. They go through the public API, as a host does, and in the order below.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "doctor/machine.hpp"
#include "transport/options.hpp"

namespace sconce::doctor {

class ModelChecks {
public:
    /// Where `model` is empty or does not run, the built-in one takes its place. `parsed` are the `options`.
    ModelChecks(const Machine& machine, const Options& parsed, std::string model, std::string options);
    ~ModelChecks();

    /// The SHA-256 that the model's recipe asks of its file, or empty. A recipe's covers external data too, so
    /// `file_hash` stands for one that matches.
    std::string pinned_hash(const std::string& file_hash) const;

    Finding convolution();
    Finding onnx_runtime() const;
    Finding self_check();
    Finding memory_flat();
    Finding threads_agree();
    Finding bad_input();
    Finding memory_returned();

private:
    class TestedModel;

    Finding cannot_run() const;

    const Machine& machine_;
    const Settings& settings_;
    std::string place_;  ///< The options that say where a model runs. Empty if the engine does not load.
    std::span<const unsigned char> probe_;
    std::string probe_options_, model_, options_;
    std::unique_ptr<TestedModel> tested_;  ///< Null unless the convolution has worked.
    std::uint64_t pool_at_first_ = 0;
};

}  // namespace sconce::doctor
