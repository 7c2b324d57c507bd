// A runner's use of graphs, on a stream that imitates capture: a replay repeats the network's recorded launches at the
// recorded addresses, and none of its host code.
#include <gmock/gmock.h>

#include <list>

#include "base/error.hpp"
#include "execute/runner.hpp"
#include "preprocess/fit.hpp"

namespace sconce {
namespace {

using Launch = std::function<void()>;

struct Recording final : Graph {
    void replay() override {
        for (const Launch& launch : launches) launch();
    }
    std::vector<Launch> launches;
};

class RecordingStream final : public Stream {
public:
    void launch(const Launch& work) { recording_ ? recording_->launches.push_back(work) : work(); }

    std::unique_ptr<Graph> capture(const Launch& work) override {
        recording_ = std::make_unique<Recording>();
        work();
        return std::move(recording_);
    }

    Device& device() const override { return cpu_->device(); }
    void* native() const override { return nullptr; }
    std::shared_ptr<void> allocate(std::uint64_t bytes) override { return cpu_->allocate(bytes); }
    void upload(void* target, const Rows& rows) override { cpu_->upload(target, rows); }
    void download(void* target, const void* source, std::uint64_t bytes) override {
        cpu_->download(target, source, bytes);
    }
    void clear(void* target, std::uint64_t bytes) override { cpu_->clear(target, bytes); }
    void wait() override {}
    void mark(std::size_t slot) override { cpu_->mark(slot); }
    double milliseconds(std::size_t from, std::size_t to) override { return cpu_->milliseconds(from, to); }
    void stall() override {}

private:
    std::unique_ptr<Stream> cpu_ = cpu_device().make_stream(Priority::normal);
    std::unique_ptr<Recording> recording_;
};

/// Adds one to its input or, with `peeks`, the first value as the host reads it.
struct Adder final : Network {
    Tensors run(const Tensors& inputs, OutputForm /*form*/) const override {
        ++runs;
        Tensor output = inputs[0];
        output.data = stream->allocate(dense_bytes(output.type, output.shape));
        stream->launch([input = inputs[0], output, added = peeks ? *inputs[0].as<float>() : 1] {
            for (std::uint64_t i = 0; i < count(input); ++i) output.as<float>()[i] = input.as<float>()[i] + added;
        });
        return {output};
    }

    static std::uint64_t count(const Tensor& tensor) { return dense_bytes(Type::uint8, tensor.shape); }
    Type image_type() const override { return Type::float32; }
    bool channels_last() const override { return false; }
    std::vector<OperatorTime> profile(Stream& /*stream*/, const Launch& work) const override {
        return work(), std::vector<OperatorTime>();
    }
    std::string engine() const override { return "test"; }

    RecordingStream* stream = nullptr;
    bool peeks = false;
    mutable int runs = 0;
};

class Graphs : public testing::Test {
protected:
    Graphs() {
        model.recipe =
            parse_recipe(R"({"task": "raw", "input": {"color": "gray", "fit": "none", "width": 4, "height": 2}})", "");
        model.settings.batch = 2;
        auto network = std::make_unique<Adder>();
        adder = network.get();
        adder->stream = &stream;
        model.set_network(std::move(network));
        runner.emplace(model, stream);
    }

    /// Runs frames that are each black or white, and gives the last value of each one's output.
    std::vector<float> run(const std::vector<bool>& white, std::uint32_t width = 4) {
        std::list<std::vector<std::uint8_t>> pixels;
        std::vector<Frame> frames;
        for (const bool is_white : white) {
            const auto& own = pixels.emplace_back(2 * width, is_white ? 255 : 0);
            frames.push_back(check_frame({0, SCONCE_PIXEL_MONO8, width, 2, {{own.data(), own.size(), 0}}}));
        }
        std::list<std::vector<float>> leased;
        const HostMemory memory = [&](std::uint64_t bytes, Purpose /*purpose*/) {
            return HostBuffer{std::as_writable_bytes(std::span(leased.emplace_back(bytes / 4))), {}};
        };
        std::vector<InputView> views;
        views.reserve(frames.size());
        for (const Frame& frame : frames) views.push_back({frame, place(frame, *model.recipe.input), &memory});
        for (std::size_t done = 0; done < views.size();)
            done += runner.value().run_some(std::span(views).subspan(done), {}).size();
        std::vector<float> lasts;
        for (const std::vector<float>& output : leased) lasts.push_back(output.at(2 * width - 1));
        return lasts;
    }

    RecordingStream stream;
    LoadedModel model;
    Adder* adder = nullptr;
    std::optional<Runner> runner;
};

TEST_F(Graphs, FramesOfTheCapturedShapesReplayOnTheirOwnPixels) {
    runner.value().capture(1);
    runner.value().capture(2);
    adder->runs = 0;
    EXPECT_THAT(run({true, false, false, true, true}), testing::ElementsAre(2, 1, 1, 2, 2));
    EXPECT_THAT(run({false}), testing::ElementsAre(1));
    EXPECT_EQ(adder->runs, 0);
}

TEST_F(Graphs, OtherShapesRunPlainlyAndLeaveTheGraphWhole) {
    runner.value().capture(1);
    adder->runs = 0;
    EXPECT_THAT(run({true}, 9), testing::ElementsAre(2));
    EXPECT_THAT(run({false}), testing::ElementsAre(1));
    EXPECT_EQ(adder->runs, 1);
}

TEST_F(Graphs, AReplayThatKeptAStaleValueIsFoundOutAndNotUsed) {
    adder->peeks = true;
    EXPECT_THAT([&] { runner.value().capture(1); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("does not match a plain run")));
    EXPECT_THAT(run({true}), testing::ElementsAre(2));
    EXPECT_THAT(run({false}), testing::ElementsAre(0));
}

}  // namespace
}  // namespace sconce
