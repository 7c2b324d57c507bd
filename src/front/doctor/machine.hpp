// The checks of what the engine needs from the machine. None of them needs the engine.
#pragma once

#include <filesystem>
#include "base/json.hpp"

#include "doctor/finding.hpp"

namespace sconce::doctor {

struct Machine {                          // NOLINT(bugprone-exception-escape): the JSON type's destructor allocates
    std::filesystem::path engine_folder;  ///< Empty if there is none.
    nlohmann::ordered_json engine;        ///< What the engine says of itself, or else null,
    std::string engine_problem;           ///< and why.

    /// What the engine says under that key, such as a library's version. Empty if it says nothing.
    std::string fact(const char* key) const;

    Finding cpp_runtime() const;
    Finding dependencies() const;
    Finding conflicts() const;
    Finding nvrtc() const;

    /// `device` is as in Settings.
    Finding driver(std::int32_t device) const;
    Finding gpu(std::int32_t device) const;
};

}  // namespace sconce::doctor
