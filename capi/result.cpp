#include "result.hpp"

#include "base/error.hpp"

namespace sconce {
namespace {

template <class T>
const T& computed(const std::optional<T>& part, const char* what, const char* who_gives_it) {
    if (!part) fail(SCONCE_ERROR_NOT_COMPUTED, "this result has no ", what, ": that takes ", who_gives_it);
    return *part;
}

}  // namespace

Result::Result(ResultBlock answer, const Ticket& ticket, std::shared_ptr<const Generation> maker, double total)
    : block(std::move(answer)), generation(std::move(maker)), total_ms(total) {
    if (block.mask) mask_data = ticket.slice_of(block.mask->data);
    if (!block.tensors) return;
    for (const TensorBlock& tensor : *block.tensors) tensor_data.push_back(ticket.slice_of(tensor.data));
}

const std::vector<Item>& Result::items(std::int32_t list) const {
    if (list == SCONCE_LIST_CLASSES) return computed(block.classes, "classes", "a frame and the task \"classify\"");
    if (list == SCONCE_LIST_REGIONS)
        return computed(block.regions, "regions", "a frame and the task \"segment\", with regions on");
    fail(SCONCE_ERROR_ARGUMENT, list, " is not a SCONCE_LIST_ value that this call reads");
}

const std::vector<TensorBlock>& Result::tensors() const {
    return computed(block.tensors, "tensors", "the task \"raw\", or sconce_run_tensors");
}

const std::vector<OperatorTime>& Result::operators() const {
    return computed(block.operators, "operator times", "SCONCE_SUBMIT_PROFILE");
}

const MaskBlock& Result::mask() const { return computed(block.mask, "mask", "a frame and the task \"segment\""); }

}  // namespace sconce
