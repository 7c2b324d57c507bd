// Fails each allocation of a call in turn, once and then for good, and each descriptor likewise. The call must give an
// error code or the right answer, and all must work afterwards. The engine is in a worker, so these are the front
// library's allocations, on all of its threads.
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <fstream>

#include "api.hpp"
#include "failing_malloc.hpp"

namespace sconce::test {
namespace {

constexpr const char* rules = R"({"ignore": [{"width": 2}], "fail_if": [{"label": "white", "length": {"above": 3}}]})";

/// `call` uses only the C API. `check` gets its status, with memory back.
template <class Call, class Check>
void fail_each_allocation(const Call& call, const Check& check) {
    for (const bool lasting : {false, true}) {
        std::int64_t turn = 0;
        for (bool has_failed = true; has_failed; ++turn) {
            start_failing(turn, lasting);
            const sconce_status status = call();
            has_failed = stop_failing();
            SCOPED_TRACE(testing::Message() << "allocation " << turn << (lasting ? " and all after it" : ""));
            // The C library tells of its own lack of memory as a fault of the file.
            ASSERT_TRUE(status == SCONCE_OK || (has_failed && (status == SCONCE_ERROR_OUT_OF_MEMORY ||
                                                               fails(status, SCONCE_ERROR_FILE, "allocate memory"))))
                << sconce_status_name(status) << ": " << sconce_last_error();
            check(status);
            if (testing::Test::HasFailure()) return;
        }
        if (!lasting) std::cout << turn - 1 << " allocations\n";
    }
}

class Exhaustion : public testing::Test {
protected:
    Exhaustion() {
        std::ofstream(folder / "rules.json") << rules;
        check(sconce_log_to_file(utf8(folder / "log.txt").c_str(), SCONCE_LOG_DEBUG, 20000, 1));
        model.emplace(path, options);
    }

    void TearDown() override {
        expect_a_defect(model->run(frame));
        const sconce_health health = model->health();
        EXPECT_EQ(std::tuple(health.state, health.in_flight, health.restarts),
                  std::tuple(SCONCE_STATE_SERVING, 0U, 0U));
        model.reset();
        sconce_log_to_file(nullptr, 0, 0, 0);
    }

    static void expect_a_defect(const Result& result) {
        EXPECT_EQ(result.regions().at(0).area, 200);
        EXPECT_THAT(result.json(), testing::HasSubstr(R"("verdict":"fail")"));
    }

    /// For a call that sets `result`.
    template <class Call>
    void fail_each_allocation_of_a_run(const Call& call) {
        fail_each_allocation(call, [&](sconce_status status) {
            ASSERT_EQ(result != nullptr, status == SCONCE_OK);
            if (status == SCONCE_OK) expect_a_defect(Result(std::exchange(result, nullptr)));
        });
    }

    const std::filesystem::path folder = scratch_folder();
    const std::string path = model_path("levels");
    const std::string options = "device=cpu;threads=1;rewrites=off;rules=" + utf8(folder / "rules.json") +
                                ";save_failed_limit=50kB;save_failed=" + utf8(folder / "failed");
    const Grey part = Grey().fill({10, 10, 20, 10}, 255);
    const sconce_frame frame = part.frame(7);
    std::optional<Model> model;
    sconce_result result = nullptr;
};

TEST_F(Exhaustion, OfMemoryInOpen) {
    sconce_model opened = nullptr;
    fail_each_allocation([&] { return sconce_open(path.c_str(), options.c_str(), &opened); },
                         [&](sconce_status status) {
                             ASSERT_EQ(opened != nullptr, status == SCONCE_OK);
                             if (status != SCONCE_OK) return;
                             check(sconce_run(opened, &frame, &result));
                             expect_a_defect(Result(result));
                             check(sconce_release(opened));
                         });
}

TEST_F(Exhaustion, OfMemoryInASwapWhichHappensWhollyOrNotAtAll) {
    const std::array texts{R"({"fail_if":[{"label":"white"}]})", R"({"fail_if":[{"area":{"above":9}}]})"};
    auto product = sized<sconce_product>();
    product.path = path.c_str();
    std::size_t swaps = 0;
    model->set_rules(texts[0]);
    fail_each_allocation(
        [&] {
            product.rules = texts[(swaps + 1) % 2];
            return sconce_swap_product(model->handle(), &product);
        },
        [&](sconce_status status) {
            swaps += status == SCONCE_OK ? 1 : 0;
            EXPECT_EQ(model->rules(), texts[swaps % 2]);
        });
    EXPECT_EQ(model->health().swaps, swaps);
}

TEST_F(Exhaustion, OfMemoryInAChangeOfRules) {
    fail_each_allocation([&] { return sconce_set_rules(model->handle(), rules, nullptr); },
                         [&](sconce_status /*status*/) { EXPECT_THAT(model->rules(), testing::HasSubstr("white")); });
}

TEST_F(Exhaustion, OfMemoryInRelease) {
    std::optional<Request> running;
    sconce_model opened = nullptr;
    const auto prepare = [&] {
        check(sconce_open(path.c_str(), options.c_str(), &opened));
        running.emplace(detail::filled(sconce_request{}, sconce_submit, opened, &frame, nullptr));
    };
    prepare();
    fail_each_allocation([&] { return sconce_release(opened); },
                         [&](sconce_status status) {
                             EXPECT_EQ(status, SCONCE_OK);
                             EXPECT_NE(sconce_wait(running->handle(), 0, &result), SCONCE_ERROR_TIMEOUT);
                             sconce_release(result);
                             prepare();
                         });
    check(sconce_release(opened));
}

TEST_F(Exhaustion, OfMemoryInARun) {
    fail_each_allocation_of_a_run([&] { return sconce_run(model->handle(), &frame, &result); });
}

TEST_F(Exhaustion, OfMemoryInARunThatNeedsNewBuffers) {
    fail_each_allocation_of_a_run([&] {
        const sconce_status status = sconce_trim(model->handle());
        return status != SCONCE_OK ? status : sconce_run(model->handle(), &frame, &result);
    });
}

TEST_F(Exhaustion, OfMemoryInARunOfAFile) {
    const std::string file = "P5 64 48 255\n" + std::string(part.pixels.begin(), part.pixels.end());
    fail_each_allocation_of_a_run(
        [&] { return sconce_run_encoded(model->handle(), file.data(), file.size(), 0, 7, &result); });
}

TEST_F(Exhaustion, OfMemoryInASubmissionWhoseCallbackStillComesExactlyOnce) {
    struct Ending {
        std::atomic<sconce_status> status;
        sconce_result* result;
    } ending{-1, &result};
    auto how = sized<sconce_submission>();
    how.deadline_us = 60'000'000;
    how.user = &ending;
    how.callback = [](void* user, std::uint64_t /*tag*/, sconce_status status, sconce_result found, const char*) {
        Ending& own = *static_cast<Ending*>(user);
        *own.result = found;
        own.status = own.status == -1 ? status : SCONCE_ERROR_INTERNAL;
    };
    fail_each_allocation_of_a_run([&] {
        const sconce_status status = sconce_submit(model->handle(), &frame, &how, nullptr);
        while (status == SCONCE_OK && ending.status == -1) usleep(100);
        return status != SCONCE_OK ? status : ending.status.exchange(-1);
    });
}

TEST_F(Exhaustion, OfMemoryInAWeb) {
    const std::string bytes = read_file(path);
    const char* recipe = R"({"task": "segment", "input": {"color": "gray", "fit": "tile", "width": 64, "height": 64}})";
    const Model tiled = Model::from_memory(bytes.data(), bytes.size(), recipe, "device=cpu;isolate=on");
    std::optional<Web> web(tiled);
    fail_each_allocation([&] { return sconce_web_push(web->handle(), &frame, &result); },
                         [&](sconce_status status) {
                             const Result pushed = status == SCONCE_OK ? Result(result) : web->push(frame);
                             EXPECT_EQ(pushed.regions().size() + web->flush().regions().size(), 1);
                             web.emplace(tiled);
                         });
}

TEST_F(Exhaustion, OfMemoryInTheOtherCalls) {
    const Result found = model->run(frame);
    const std::string picture = utf8(folder / "picture.png");
    const std::string log = utf8(folder / "other.txt");
    sconce_model handle = model->handle();
    auto health = sized<sconce_health>();
    auto statistics = sized<sconce_statistics>();
    auto shape = sized<sconce_shape>();
    auto measures = sized<sconce_measures>();
    auto decoded = sized<sconce_frame>();
    sconce_buffer buffer = nullptr;
    std::uint64_t size = 0;
    void* data = nullptr;
    const char* text = nullptr;
    const std::vector<std::function<sconce_status()>> calls{
        [&] { return sconce_result_json(found.handle(), nullptr, 0, &size); },
        [&] { return sconce_result_shape(found.handle(), 0, &shape); },
        [&] { return sconce_result_measures(found.handle(), SCONCE_LIST_REGIONS, 0, SCONCE_UNIT_PIXELS, &measures); },
        [&] { return sconce_drain(handle, SCONCE_WAIT_FOREVER); },
        [&] { return sconce_result_save_mask(found.handle(), picture.c_str()); },
        [&] { return sconce_result_save_overlay(found.handle(), &frame, picture.c_str()); },
        [&] { return sconce_decode_file(picture.c_str(), 0, &buffer, &decoded); },
        [&] { return sconce_lend(handle, 100'000, &buffer, &data); },
        [&] { return sconce_get_health(handle, &health); },
        [&] { return sconce_get_statistics(handle, &statistics); },
        [&] { return sconce_get_rules(handle, nullptr, 0, &size); },
        [&] { return sconce_describe(handle, nullptr, 0, &size); },
        [&] { return sconce_build_info(nullptr, 0, &size); },
        [&] { return sconce_inspect(path.c_str(), "device=cpu;isolate=on;rewrites=off", &buffer, &text); },
        [&] { return sconce_log_to_file(log.c_str(), SCONCE_LOG_DEBUG, 20000, 1); }};
    for (const auto& call : calls) {
        SCOPED_TRACE(&call - calls.data());
        fail_each_allocation(call, [&](sconce_status status) {
            if (buffer == nullptr) return;
            EXPECT_EQ(status, SCONCE_OK);
            check(sconce_release(std::exchange(buffer, nullptr)));
        });
    }
}

TEST_F(Exhaustion, OfDescriptors) {
    const std::string picture = utf8(folder / "picture.png");
    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    bool has_worked = false;
    for (rlim_t most = 0; !has_worked; ++most) {
        ASSERT_LT(most, 64);
        const rlimit few{most, usual.rlim_max};
        setrlimit(RLIMIT_NOFILE, &few);
        const sconce_status status = status_of([&] {
            model->set_rules(rules);
            model->health();
            model->run(frame).save_mask(picture);
            expect_a_defect(Model(path, options + ";worker=few").run(frame));
        });
        setrlimit(RLIMIT_NOFILE, &usual);
        has_worked = status == SCONCE_OK;
        EXPECT_THAT(status,
                    testing::AnyOf(SCONCE_OK, SCONCE_ERROR_FILE, SCONCE_ERROR_ENGINE, SCONCE_ERROR_OUT_OF_MEMORY))
            << sconce_last_error();
    }
}

TEST_F(Exhaustion, OfDescriptorsWhileTheLogRotatesCostsItOnlyThoseLines) {
    const auto log_line = [&](char letter) {
        model->set_rules((R"({"fail_if": [{"name": ")" + std::string(600, letter) + "\"}]}").c_str());
        check(sconce_log_to_callback(nullptr, nullptr, 0));  // waits for the line
    };
    check(sconce_log_to_file(utf8(folder / "small.txt").c_str(), SCONCE_LOG_INFO, 1000, 1));
    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit none{0, usual.rlim_max};
    log_line('a');
    setrlimit(RLIMIT_NOFILE, &none);
    log_line('b');
    setrlimit(RLIMIT_NOFILE, &usual);
    log_line('c');
    EXPECT_THAT(read_file(folder / "small.txt"), testing::HasSubstr(std::string(600, 'c')));
}

}  // namespace
}  // namespace sconce::test
