// Output tensors to results. A lane has one task, which works on that lane's stream.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "base/placement.hpp"
#include "memory/device.hpp"
#include "protocol/result_block.hpp"
#include "recipe/recipe.hpp"
#include "task/regions.hpp"

namespace sconce {

/// Host memory that lives as long as the request, or as the result that refers to it.
struct HostBuffer {
    std::span<std::byte> bytes;
    Span span;

    Span part(std::uint64_t offset, std::uint64_t length) const { return {span.buffer, span.offset + offset, length}; }
};
using HostMemory = std::function<HostBuffer(std::uint64_t bytes, Purpose purpose)>;

/// What a task makes of one image. Items are in the frame's pixels. A mask and a heat map cover the canvas.
struct TaskResult : ResultBlock {
    /// If there is a mask. Its regions are left to the caller, since they may run on into another tile.
    std::optional<MaskView> mask_view;
};

class Task {
public:
    /// Fills in a result on the host, once the stream has been waited for.
    using Finish = std::function<void(TaskResult&)>;

    virtual ~Task() = default;

    /// The part whose shapes depend only on the network's input, and which a CUDA graph therefore includes.
    /// Fails if the outputs do not suit the recipe. What it returns has one entry for each of `batch` images.
    virtual Tensors reduce(const Tensors& outputs, int batch) = 0;

    /// Launches the rest, and the downloads, for one entry of what reduce() returned.
    virtual Finish fetch(const Tensors& entry, const Placement& placement, const HostMemory& memory) = 0;
};

/// `recipe` and `stream` must outlive the task.
std::unique_ptr<Task> make_task(const TaskInfo& task, const Recipe& recipe, Stream& stream);

/// For TaskDefinition::make.
template <class T>
std::unique_ptr<Task> construct(const Recipe& recipe, Stream& stream) {
    return std::make_unique<T>(recipe, stream);
}

/// For a result that is not a tile's: adds the regions of its mask, and prunes a mask that has grown.
void trace_regions(TaskResult& result, const OutputRecipe& output);

}  // namespace sconce
