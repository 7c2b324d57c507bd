#pragma once

#include <span>
#include <vector>

#include "execute/loaded_model.hpp"
#include "memory/scratch.hpp"
#include "preprocess/preprocessor.hpp"
#include "task/task.hpp"

namespace sconce {

/// One image for a network: a frame, a tile or a crop.
struct InputView {
    Frame frame;
    Placement placement;
    const HostMemory* memory = nullptr;
    const HostMemory* input_memory = nullptr;  ///< If the input tensor is to be kept.
    bool on_device = false;
    bool is_tile = false;  ///< Its regions are left to the caller.
    Staging staging;
};

struct Outcome : TaskResult {
    Tensors outputs;  ///< Those that RunOptions names, for this image, as dense floats on the device.
};

/// What a caller wants besides the task's findings.
struct RunOptions {
    bool profile = false;
    std::span<const std::size_t> outputs;  ///< By their index.
};

/// One network's buffers and graphs on a lane's stream. Each run ends with the stream idle, unless it fails.
class Runner {
public:
    Runner(const LoadedModel& model, Stream& stream);

    const LoadedModel& model() const { return model_; }
    Stream& stream() { return stream_; }

    /// Runs as many of the first views as make one batch. The first outcome has the batch's operator times.
    std::vector<Outcome> run_some(std::span<const InputView> views, const RunOptions& run_options);

    /// `inputs` are dense and on the host. Gives the outputs as they are.
    Outcome run(const Tensors& inputs, const HostMemory& memory);

    /// The same with the recipe's task, whose findings go where `placement` says.
    Outcome run(const Tensors& inputs, bool on_device, const Placement& placement, const HostMemory& memory,
                const RunOptions& run_options);

    /// Captures the network and the task's fixed part at the warm-up shape. Fails unless a replay on fresh input
    /// then agrees with a plain run.
    void capture(int batch);
    void drop_graphs() { graphs_.clear(); }

    /// Frees all that grew with the frames.
    void reset_buffers();

    /// After an error, so that one request's frames are not held against the next.
    void forget_frames();

private:
    /// A graph fixes addresses: inputs are written to the same tensors, and outputs appear in the same ones.
    struct Captured {
        std::unique_ptr<Graph> graph;
        Tensors inputs, outputs, reduced;
    };

    /// All that grows with the frames.
    struct Buffers {
        std::vector<Scratch> uploads;  ///< Two for each image: its own, and a fixed reference's.
        std::optional<Uploader> uploader;
        std::optional<Preprocessor> preprocessor;
        std::unique_ptr<Task> task, raw_task;
    };

    const Captured* find_graph(const Shape& shape) const;
    const Captured* find_graph(const Tensors& inputs) const;
    std::size_t batch_of(std::span<const InputView> views) const;
    void prepare(std::span<const InputView> views, const Tensors& inputs, std::span<Outcome> outcomes);
    Tensors upload_tensors(const Tensors& inputs, bool on_device, const Captured* captured);
    Tensors infer(const Tensors& inputs, const Captured* captured, const RunOptions& run_options,
                  std::span<Outcome> outcomes);
    void finish(std::span<const Task::Finish> steps, std::span<Outcome> outcomes, bool trace);

    const LoadedModel& model_;
    Stream& stream_;
    std::vector<Captured> graphs_;
    Buffers buffers_;
};

/// Adds one run's times, and its input tensor if that is the first, to those of the whole frame.
void add_costs(ResultBlock& whole, const ResultBlock& run);

}  // namespace sconce
