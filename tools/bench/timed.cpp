// Sconce's side of the benchmark: timed MODEL OPTIONS IMAGE. It keeps the model open, and answers each JSON line on its
// standard input with one, so that it can take short turns with a peer.
#include <atomic>
#include <cstring>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sconce/sconce.hpp>
#include <thread>

#include "timing.hpp"

namespace {

using Json = nlohmann::json;

class TimedModel {
public:
    TimedModel(const std::string& model, const std::string& options, const std::string& image)
        : picture_(image), model_(model, options) {}

    Json answer(const Json& call) {
        const std::string verb = call.at("verb");
        if (verb == "first") return first();
        if (verb == "latencies") return latencies(call.at("lent"), call.at("seconds"), Seconds(call.at("period")));
        if (verb == "threads") return rate(call.at("count"), 1, call.at("seconds"));
        if (verb == "batch") return rate(1, call.at("count"), call.at("seconds"));
        if (verb == "result") return result(call.at("mask"));
        if (verb == "pool") return model_.statistics().pool_bytes;
        throw std::runtime_error("there is no verb " + verb);
    }

private:
    /// The picture, in one of a few buffers that the model has lent.
    sconce_frame lent(std::size_t index) {
        constexpr std::size_t most = 8;
        sconce_frame frame = picture_.frame();
        while (buffers_.size() <= index % most) {
            const sconce::Buffer& buffer = buffers_.emplace_back(model_.lend(frame.planes[0].size));
            std::memcpy(buffer.data(), frame.planes[0].data, static_cast<std::size_t>(buffer.size()));
        }
        frame.planes[0].data = buffers_[index % most].data();
        return frame;
    }

    double first() {
        const sconce_frame frame = lent(0);
        const auto start = Clock::now();
        model_.run(frame);
        return 1000 * seconds_since(start);
    }

    /// In milliseconds, from the call to the released result, after one frame that does not count.
    Json latencies(bool is_lent, double seconds, Seconds period) {
        const sconce_frame frame = is_lent ? lent(0) : picture_.frame();
        model_.run(frame);
        Json whole = Json::array();
        Json network = Json::array();
        for (auto begin = Clock::now(), start = begin; whole.empty() || seconds_since(begin) < seconds;) {
            if (period.count() > 0) std::this_thread::sleep_until(start + period);
            start = Clock::now();
            const double network_ms = model_.run(frame).info().network_ms;
            const double whole_ms = 1000 * seconds_since(start);
            whole.push_back(whole_ms);
            network.push_back(network_ms);
        }
        return {{"whole", whole}, {"network", network}};
    }

    /// Frames a second, from threads that each give `batch` lent frames to a call.
    double rate(std::size_t threads, std::size_t batch, double seconds) {
        std::vector<std::vector<sconce_frame>> frames(threads);
        for (std::size_t i = 0; i < threads * batch; ++i) frames[i / batch].push_back(lent(i));
        std::atomic<std::uint64_t> done = 0;
        const auto start = Clock::now();
        const auto feed = [&](const std::vector<sconce_frame>& own) {
            do {
                batch == 1 ? static_cast<void>(model_.run(own[0])) : static_cast<void>(model_.run(own));
                done += batch;
            } while (seconds_since(start) < seconds);
        };
        std::vector<std::future<void>> feeders;
        feeders.reserve(threads);
        for (const auto& own : frames) feeders.push_back(std::async(std::launch::async, feed, own));
        for (auto& feeder : feeders) feeder.get();
        return static_cast<double>(done) / seconds_since(start);
    }

    Json result(const std::string& mask_path) const {
        const sconce::Result found = model_.run(picture_.frame());
        if (found.has(SCONCE_LIST_CLASSES)) return {{"best", found.classes().at(0).id}};
        if (found.has_mask()) {
            found.save_mask(mask_path);
            return Json::object();
        }
        Json boxes = Json::array();
        for (const sconce_item& box : found.boxes()) boxes.push_back({box.id, box.x, box.y, box.width, box.height});
        return {{"boxes", boxes}};
    }

    sconce::Picture picture_;
    sconce::Model model_;
    std::vector<sconce::Buffer> buffers_;
};

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 4) throw std::runtime_error("usage: timed MODEL OPTIONS IMAGE");
    TimedModel timed(argv[1], argv[2], argv[3]);
    for (std::string line; std::getline(std::cin, line);)
        std::cout << timed.answer(Json::parse(line)) << '\n' << std::flush;
    return 0;
} catch (const std::exception& error) {
    std::cerr << "timed: " << error.what() << '\n';
    return 1;
}
