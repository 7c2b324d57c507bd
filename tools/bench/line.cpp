// What isolation costs a line: line MODEL MODEL OPTIONS WIDTH HEIGHT SECONDS. Prints JSON.
#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>
#include <sconce/sconce.hpp>
#include <thread>

#include "timing.hpp"

namespace {

using Json = nlohmann::ordered_json;
using sconce::Model;

struct Setup {
    std::array<std::string, 2> paths;
    std::string options;
    std::uint32_t width, height;
    double seconds;
};

/// BGR8 noise in a lent buffer.
class Camera {
public:
    Camera(const Model& model, const Setup& setup)
        : model_(model),
          pixels_(model.lend(std::uint64_t{setup.width} * setup.height * 3)),
          frame_(sconce::frame(pixels_.data(), pixels_.size(), setup.width, setup.height, SCONCE_PIXEL_BGR8)) {
        std::generate_n(pixels_.data(), pixels_.size(),
                        [random = std::minstd_rand()]() mutable { return static_cast<std::uint8_t>(random() >> 8); });
    }

    double time_a_frame() const {
        const auto start = Clock::now();
        model_.run(frame_);
        return 1000 * seconds_since(start);
    }

    struct Latencies {
        std::vector<double> ms;
        int lost = 0;
    };

    /// From `start` on. A latency runs from the trigger, so falling behind counts.
    Latencies run_at_30_fps(Clock::time_point start, const std::function<bool()>& goes_on) const {
        Latencies found;
        for (auto trigger = start; goes_on(); trigger += std::chrono::microseconds(33333)) {
            std::this_thread::sleep_until(trigger - std::chrono::microseconds(300));
            while (Clock::now() < trigger) std::this_thread::yield();
            try {
                model_.run(frame_);
                found.ms.push_back(1000 * seconds_since(trigger));
            } catch (const sconce::Exception&) {
                ++found.lost;
            }
        }
        return found;
    }

private:
    const Model& model_;
    sconce::Buffer pixels_;
    sconce_frame frame_;
};

std::function<bool()> for_seconds(double seconds) {
    return [end = Clock::now() + Seconds(seconds)] { return Clock::now() < end; };
}

/// The two take turns, so that a machine whose speed drifts slows both.
Json overhead(const Setup& setup) {
    const std::array models{Model(setup.paths[0], setup.options + ";isolate=off"),
                            Model(setup.paths[0], setup.options + ";worker=cost")};
    const std::array cameras{Camera(models[0], setup), Camera(models[1], setup)};
    std::array<std::vector<double>, 2> times;
    for (std::size_t turn = 0; turn < 42; ++turn) {
        for (const auto goes_on = for_seconds(setup.seconds / 20); goes_on();) {
            const double time = cameras[turn % 2].time_a_frame();
            if (turn >= 2) times[turn % 2].push_back(time);
        }
    }
    return {{"in_process_p50_ms", percentile(times[0], 50)}, {"isolated_p50_ms", percentile(times[1], 50)}};
}

/// Each up to its first result.
Json restart(const Setup& setup) {
    std::array<std::vector<double>, 2> times;
    for (int turn = 0; turn < 7; ++turn) {
        auto start = Clock::now();
        const Model model(setup.paths[0], setup.options + ";worker=restart" + std::to_string(turn));
        const Camera camera(model, setup);
        camera.time_a_frame();
        times[0].push_back(1000 * seconds_since(start));

        const auto worker = static_cast<pid_t>(model.health().worker_id);
        if (worker == 0) throw std::runtime_error("the worker has ended by itself");
        start = Clock::now();
        kill(worker, SIGKILL);
        try {
            camera.time_a_frame();
        } catch (const sconce::Exception&) {
            camera.time_a_frame();
        }
        times[1].push_back(1000 * seconds_since(start));
    }
    return {{"fresh_open_ms", percentile(times[0], 50)}, {"after_a_kill_ms", percentile(times[1], 50)}};
}

/// Two cameras on each model. They run free, so their triggers are spread over a period.
Json four_cameras(const Setup& setup) {
    const std::string isolated = setup.options + ";isolate=on";
    const std::array models{Model(setup.paths[0], isolated + ";priority=high"), Model(setup.paths[1], isolated)};
    const std::array cameras{Camera(models[0], setup), Camera(models[1], setup), Camera(models[0], setup),
                             Camera(models[1], setup)};
    const auto together = [&](const std::function<bool()>& goes_on) {
        std::array<Camera::Latencies, 4> found;
        std::array<std::jthread, 4> threads;
        const auto start = Clock::now() + std::chrono::milliseconds(10);
        for (std::size_t i = 0; i < 4; ++i) {
            threads[i] = std::jthread([&, i] {
                found[i] = cameras[i].run_at_30_fps(start + std::chrono::microseconds(i * 33333 / 4), goes_on);
            });
        }
        threads = {};
        return found;
    };
    Json list = Json::array();
    for (const Camera& camera : cameras) {
        camera.time_a_frame();
        list.push_back(
            {{"alone_p50_ms", percentile(camera.run_at_30_fps(Clock::now(), for_seconds(setup.seconds)).ms, 50)}});
    }
    const auto steady = together(for_seconds(4 * setup.seconds));
    std::atomic<bool> swapping = true;
    const std::jthread swapper([&] {
        for (std::size_t turn = 0; turn < 4; ++turn) {
            std::this_thread::sleep_for(std::chrono::milliseconds(300));
            models[turn % 2].swap_to(setup.paths[turn % 2]);
        }
        swapping = false;
    });
    const auto swapped = together([&] { return swapping.load(); });
    for (std::size_t i = 0; i < 4; ++i) {
        list[i].update({{"p99_ms", percentile(steady[i].ms, 99)},
                        {"slowest_in_a_swap_ms", percentile(swapped[i].ms, 100)},
                        {"lost", steady[i].lost + swapped[i].lost}});
    }
    return list;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 7) throw std::runtime_error("usage: line MODEL MODEL OPTIONS WIDTH HEIGHT SECONDS");
    const auto side = [&](int at) { return static_cast<std::uint32_t>(std::stoul(argv[at])); };
    const Setup setup{{argv[1], argv[2]}, argv[3], side(4), side(5), std::stod(argv[6])};
    std::cout << Json{{"overhead", overhead(setup)}, {"restart", restart(setup)}, {"cameras", four_cameras(setup)}}
              << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << "line: " << error.what() << '\n';
    return 1;
}
