#include "base/error.hpp"
#include "task/definition.hpp"

namespace sconce {
namespace {

/// Takes dense outputs, and returns them as they are.
class Raw final : public Task {
public:
    Raw(const Recipe& /*recipe*/, Stream& stream) : stream_(stream) {}

    Tensors reduce(const Tensors& outputs, int batch) override {
        for (const Tensor& output : outputs) {
            if (output.shape.size() > SCONCE_MAX_RANK) {
                fail(SCONCE_ERROR_UNSUPPORTED, "the output \"", output.name, "\" has ", output.shape.size(),
                     " dimensions, above the limit of ", SCONCE_MAX_RANK);
            }
            if (batch > 1 && (output.shape.empty() || output.shape[0] != batch)) {
                fail(SCONCE_ERROR_INFERENCE, "the output \"", output.name, "\" has the shape ",
                     shape_text(output.shape), " for ", batch, " images");
            }
        }
        return outputs;
    }

    Finish fetch(const Tensors& entry, const Placement& /*placement*/, const HostMemory& memory) override {
        constexpr std::uint64_t alignment = 64;
        std::vector<TensorBlock> blocks;
        std::uint64_t total = 0;
        for (const Tensor& tensor : entry) {
            const std::uint64_t bytes = dense_bytes(tensor.type, tensor.shape);
            blocks.push_back({tensor.name, tensor.type, tensor.shape, {0, total, bytes}});
            total += (bytes + alignment - 1) / alignment * alignment;
        }
        const HostBuffer host = memory(std::max(total, alignment), Purpose::output);
        for (std::size_t i = 0; i < entry.size(); ++i) {
            Span& data = blocks[i].data;
            if (data.length > 0) stream_.download(host.bytes.data() + data.offset, entry[i].data.get(), data.length);
            data = host.part(data.offset, data.length);
        }
        return [blocks](ResultBlock& result) { result.tensors = blocks; };
    }

private:
    Stream& stream_;
};

}  // namespace

const TaskDefinition raw_task{.make = construct<Raw>};

}  // namespace sconce
