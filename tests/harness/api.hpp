// What the tests of the C API share. The models are those of api_models.py.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <sconce/sconce.hpp>

namespace sconce::test {

/// As the C API takes it. On Windows a path's own narrow form is in the PC's code page.
std::string utf8(const std::filesystem::path& path);

std::string model_path(const std::string& name);
std::string read_file(const std::filesystem::path& path);

/// An empty folder for the running test.
std::filesystem::path scratch_folder();

Model open_on_cpu(const std::string& name, const std::string& options = "");

/// Whether a call gave that status, with those words in its message.
testing::AssertionResult fails(sconce_status found, sconce_status expected, const std::string& words);

/// The status with which a call through the wrapper ends.
sconce_status status_of(const std::function<void()>& call);

/// Mono8 pixels.
struct Grey {
    explicit Grey(std::uint8_t level = 0, std::uint32_t columns = 64, std::uint32_t rows = 48)
        : width(columns), height(rows), pixels(std::size_t{columns} * rows, level) {}

    sconce_frame frame(std::uint64_t tag = 0) const;
    Grey& fill(const sconce_rect& area, std::uint8_t level);

    std::uint32_t width, height;
    std::vector<std::uint8_t> pixels;
};

/// The grey level that means.pt and its kin saw.
long level_in(const Result& result);

/// Holds every frame inside gate.pt until it is lifted. Make it after the model, so that it goes first.
class Gate {
public:
    Gate();
    ~Gate() { lift(); }
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;

    static void lift();
    static int entered();
};

/// False if SCONCE_ISOLATE keeps models in the test's process.
bool all_are_isolated();

/// `few` in an ordinary run, and `many` under SCONCE_TEST_LONG.
int rounds(int few, int many);

/// Returns once `condition` holds, and throws if that takes a minute.
void wait_until(const std::function<bool()>& condition);

/// Runs on the CPU and on a GPU. Without a GPU that half is skipped, unless SCONCE_REQUIRE_GPU is set.
class OnEachDevice : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override;
    static Model open(const std::string& name, const std::string& options = "");
};

}  // namespace sconce::test

#define SCONCE_ON_EACH_DEVICE(Suite)                                  \
    using Suite = sconce::test::OnEachDevice; /* NOLINT(*-macro-*) */ \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; })
