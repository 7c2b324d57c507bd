#include "onnx/engine_cache.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <semaphore>

#include "base/error.hpp"
#include "os/file.hpp"
#include "os/private_folder.hpp"

namespace sconce::onnx {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

/// Stands for TensorRT: it loads the engine that a folder holds, or else builds one there.
class EngineCacheTest : public testing::Test {
protected:
    void open(const std::string& key = "driver 1") {
        reports.clear();
        EngineCache(root.path(), key, [&](const std::string& line) {
            reports.push_back(line);
        }).use([&](const fs::path& folder) {
            engine = folder / "model.engine";
            if (exists(engine) && refuses_to_load) fail(SCONCE_ERROR_MODEL, "wrong version");
            if (exists(engine)) return;
            ++builds;
            std::ofstream(engine) << "weights";
        });
    }

    std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(root.path()), {}); }

    os::PrivateFolder root;
    fs::path engine;
    std::vector<std::string> reports;
    int builds = 0;
    bool refuses_to_load = false;
};

TEST_F(EngineCacheTest, BuildsOnceForEachKey) {
    open();
    EXPECT_THAT(reports, ElementsAre(HasSubstr("there is none"), HasSubstr("built its engine")));
    open();
    EXPECT_EQ(builds, 1);
    EXPECT_TRUE(reports.empty());
    open("driver 2");
    open();
    EXPECT_EQ(builds, 2);
    EXPECT_EQ(EngineCache(root.path(), "driver 2", {}).bytes(), 7U);
}

TEST_F(EngineCacheTest, BuildsAgainAfterAnyDamage) {
    const std::vector<std::function<void()>> damages{[&] { std::ofstream(engine) << "weighty"; },
                                                     [&] { fs::resize_file(engine, 3); }, [&] { fs::remove(engine); },
                                                     [&] { fs::remove(engine.parent_path() / "contents.txt"); },
                                                     [&] { std::ofstream(engine.parent_path() / "more") << 1; }};
    open();
    for (const auto& damage : damages) {
        open();
        damage();
        open();
        EXPECT_THAT(reports.at(0), HasSubstr("the cached one is damaged"));
    }
    open();
    EXPECT_EQ(builds, 1 + std::ssize(damages));
    EXPECT_EQ(os::read_text(engine, 100), "weights");
    EXPECT_EQ(entries(), 1);
}

TEST_F(EngineCacheTest, BuildsAgainIfTheLibraryRefusesAWholeEntry) {
    open();
    refuses_to_load = true;
    open();
    EXPECT_EQ(builds, 2);
    EXPECT_THAT(reports.at(0), HasSubstr("does not load (wrong version)"));
}

TEST_F(EngineCacheTest, AFailedBuildLeavesNothing) {
    const auto build_half = [](const fs::path& folder) {
        std::ofstream(folder / "model.engine") << "wei";
        fail(SCONCE_ERROR_MODEL, "no tactic");
    };
    EXPECT_THROW(EngineCache(root.path(), "key", [](const std::string& /*line*/) {}).use(build_half), Error);
    EXPECT_EQ(entries(), 0);
}

TEST_F(EngineCacheTest, ALongBuildIsReportedWhileItLasts) {
    std::counting_semaphore<> heard(0);
    const auto report = [&](const std::string& line) {
        if (line.starts_with("still building")) heard.release();
    };
    EngineCache(root.path(), "key", report, std::chrono::milliseconds(1)).use([&](const fs::path& /*folder*/) {
        for (int i = 0; i < 3; ++i) EXPECT_TRUE(heard.try_acquire_for(std::chrono::seconds(30)));
    });
}

TEST_F(EngineCacheTest, AFolderThatCannotBeMadeNamesTheOption) {
    std::ofstream(root.path() / "file") << 1;
    const EngineCache cache(root.path() / "file", "key", [](const std::string& /*line*/) {});
    EXPECT_THAT([&] { cache.use([](const fs::path& /*folder*/) {}); },
                testing::ThrowsMessage<Error>(HasSubstr("option engine_cache")));
}

}  // namespace
}  // namespace sconce::onnx
