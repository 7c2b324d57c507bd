// The checks that run a model. They go through the public API, as a host does, and in the order below.
#pragma once

#include <cstdint>
#include <memory>

#include "doctor/finding.hpp"

namespace sconce::doctor {

class ModelChecks {
public:
    /// `place` holds the options for the built-in model, and is empty if the engine does not load. Where `model` is
    /// empty or does not run, the built-in one takes its place.
    ModelChecks(std::string place, std::string model, std::string options);
    ~ModelChecks();

    /// The SHA-256 that the model's recipe asks for, or empty.
    std::string pinned_hash() const;

    Finding convolution();
    Finding self_check();
    Finding memory_flat();
    Finding threads_agree();
    Finding bad_input();
    Finding memory_returned();

private:
    class TestedModel;

    Finding cannot_run() const;

    std::string place_, model_, options_;
    std::unique_ptr<TestedModel> tested_;  ///< Null unless the convolution has worked.
    std::uint64_t pool_at_first_ = 0;
};

}  // namespace sconce::doctor
