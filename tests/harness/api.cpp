#include "api.hpp"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

namespace sconce::test {
namespace {

const std::filesystem::path models = u8"" SCONCE_TEST_MODELS;

void write_gate(const std::string& bytes) {
    std::fstream(models / "gate", std::ios::in | std::ios::out | std::ios::binary) << bytes;
}

}  // namespace

std::string utf8(const std::filesystem::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

std::string model_path(const std::string& name) { return utf8(models / (name + ".pt")); }

std::string read_file(const std::filesystem::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

std::filesystem::path scratch_folder() {
    auto folder = models / "scratch" / testing::UnitTest::GetInstance()->current_test_info()->name();
    std::filesystem::remove_all(folder);
    std::filesystem::create_directories(folder);
    return folder;
}

Model open_on_cpu(const std::string& name, const std::string& options) {
    return Model(model_path(name), "device=cpu;" + options);
}

testing::AssertionResult fails(sconce_status found, sconce_status expected, const std::string& words) {
    const std::string message = found == SCONCE_OK ? "" : sconce_last_error();
    return testing::AssertionResult(found == expected && message.find(words) != std::string::npos)
           << sconce_status_name(found) << ": " << message;
}

sconce_status status_of(const std::function<void()>& call) {
    try {
        call();
        return SCONCE_OK;
    } catch (const Exception& error) {
        return error.status();
    }
}

sconce_frame Grey::frame(std::uint64_t tag) const {
    sconce_frame made = sconce::frame(pixels.data(), pixels.size(), width, height, SCONCE_PIXEL_MONO8);
    made.tag = tag;
    return made;
}

Grey& Grey::fill(const sconce_rect& area, std::uint8_t level) {
    for (std::size_t y = area.y; y < area.y + area.height; ++y) {
        std::fill_n(&pixels.at(y * width + area.x), area.width, level);
    }
    return *this;
}

long level_in(const Result& result) { return std::lround(result.classes().at(0).score * 255); }

Gate::Gate() { write_gate({'\1', '\0'}); }

void Gate::lift() { write_gate({'\0'}); }

int Gate::entered() { return static_cast<std::uint8_t>(read_file(models / "gate").at(1)); }

bool all_are_isolated() {
    const char* setting = std::getenv("SCONCE_ISOLATE");
    return setting == nullptr || std::string(setting) != "off";
}

int rounds(int few, int many) { return std::getenv("SCONCE_TEST_LONG") != nullptr ? many : few; }

void wait_until(const std::function<bool()>& condition) {
    const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > limit) throw std::runtime_error("what the test waits for never came");
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

void OnEachDevice::SetUp() {
    if (GetParam() == "cpu") return;
    const auto engine = nlohmann::json::parse(build_info()).at("engine");
    if (!engine.at("cards").empty()) return;
    ASSERT_EQ(std::getenv("SCONCE_REQUIRE_GPU"), nullptr) << engine.at("cards_problem");
    GTEST_SKIP();
}

Model OnEachDevice::open(const std::string& name, const std::string& options) {
    return Model(model_path(name), "device=" + GetParam() + ';' + options);
}

}  // namespace sconce::test
