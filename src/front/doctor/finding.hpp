#pragma once

#include <string>
#include <utility>

namespace sconce::doctor {

/// From best to worst.
enum class Grade { not_applicable, pass, warn, fail };

struct Finding {
    Grade grade = Grade::not_applicable;
    std::string found, advice;
};

inline Finding skipped(std::string why, std::string advice = "") {
    return {Grade::not_applicable, std::move(why), std::move(advice)};
}

inline Finding passed(std::string found) { return {Grade::pass, std::move(found), ""}; }

constexpr const char* reinstall = "Install Sconce again, from a whole package";
constexpr const char* report_it =
    "This is a fault in Sconce or below it. Keep the output of sconce doctor --bundle FILE.zip";

}  // namespace sconce::doctor
