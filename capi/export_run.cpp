// The exports that make requests.
#include <utility>

#include "boundary.hpp"
#include "log/log.hpp"
#include "session/model_session.hpp"

using namespace sconce;

namespace {

constexpr std::uint32_t largest_count = 65536;

void check_count(std::uint32_t count, std::uint32_t smallest) {
    if (count < smallest || count > largest_count)
        fail(SCONCE_ERROR_ARGUMENT, "count is ", count, ", but must be from ", smallest, " to ", largest_count);
}

/// The frame that it gives points to `reference`, if the host's has one.
sconce_frame read_frame(const sconce_frame* frames, std::uint32_t index, std::uint32_t count, sconce_frame& reference) {
    sconce_frame frame = read_struct(frames, count == 1 ? "frame" : "frames", index);
    try {
        check_frame(frame);
        if (frame.reference != nullptr) frame.reference = &(reference = read_struct(frame.reference, "reference"));
        return frame;
    } catch (const Error& error) {
        const std::string text =
            InferenceRequest::tagged({frame.tag}, cat(count == 1 ? "" : cat("frames[", index, "]: "), error.what()));
        log::write(SCONCE_LOG_ERROR, text);
        throw Error(error.status(), text);
    }
}

/// Its `size` is what its shape needs.
sconce_tensor read_tensor(const sconce_tensor* inputs, std::uint32_t index) {
    sconce_tensor tensor = read_struct(inputs, "inputs", index);
    if (tensor.rank > SCONCE_MAX_RANK)
        fail(SCONCE_ERROR_ARGUMENT, "inputs[", index, "].rank is ", tensor.rank, ", above ", SCONCE_MAX_RANK);
    const auto type = static_cast<Type>(tensor.type);
    const Shape shape(tensor.shape, tensor.shape + tensor.rank);
    const std::uint64_t needed = dense_bytes(type, shape);
    if (tensor.size < needed) {
        fail(SCONCE_ERROR_ARGUMENT, "inputs[", index, "] holds ", tensor.size, " bytes, but ", type_name(type), ' ',
             shape_text(shape), " needs ", needed);
    }
    tensor.size = needed == 0 ? 0 : callers_bytes(tensor.data, needed, "data").size();
    return tensor;
}

sconce_result to_handle(const std::shared_ptr<Result>& result) { return handles::add<sconce_result>(result); }

InferenceRequest::Callback to_host(const sconce_submission& submission, std::uint64_t tag) {
    if (submission.callback == nullptr) return nullptr;
    return [submission, tag](const Error* error, const std::shared_ptr<Result>& result) {
        sconce_result handle = nullptr;
        try {
            if (error == nullptr) handle = to_handle(result);
        } catch (const std::bad_alloc&) {
            error = &out_of_memory();
        }
        submission.callback(submission.user, tag, error != nullptr ? error->status() : SCONCE_OK, handle,
                            error != nullptr ? error->what() : "");
    };
}

}  // namespace

sconce_status sconce_run(sconce_model model, const sconce_frame* frame, sconce_result* result) {
    return sconce_run_batch(model, frame, 1, result);
}

sconce_status sconce_run_batch(sconce_model model, const sconce_frame* frames, uint32_t count, sconce_result* results) {
    return guarded([&] {
        check_count(count, 1);
        std::fill_n(not_null(results, count == 1 ? "result" : "results"), count, nullptr);
        const auto target = handles::get<ModelSession>(model);
        std::vector<sconce_frame> checked(count);
        std::vector<sconce_frame> references(count);
        for (std::uint32_t i = 0; i < count; ++i) checked[i] = read_frame(frames, i, count, references[i]);
        const InferenceRequest::Results found = target->run(checked);
        try {
            for (std::uint32_t i = 0; i < count; ++i) results[i] = to_handle(found.at(i));
        } catch (...) {
            for (std::uint32_t i = 0; i < count && results[i] != nullptr; ++i)
                handles::release(std::exchange(results[i], nullptr));
            throw;
        }
    });
}

sconce_status sconce_run_encoded(sconce_model model, const void* bytes, uint64_t size, uint32_t flags, uint64_t tag,
                                 sconce_result* result) {
    return guarded([&] {
        sconce_result& handle = cleared(result, "result");
        const std::span<const std::byte> file = callers_bytes(bytes, size, "bytes");
        handle = to_handle(handles::get<ModelSession>(model)->run_encoded(file, flags, tag));
    });
}

sconce_status sconce_run_tensors(sconce_model model, const sconce_tensor* inputs, uint32_t count, uint64_t tag,
                                 sconce_result* result) {
    return guarded([&] {
        sconce_result& handle = cleared(result, "result");
        const auto target = handles::get<ModelSession>(model);
        check_count(count, 0);
        std::vector<sconce_tensor> tensors;
        tensors.reserve(count);
        for (std::uint32_t i = 0; i < count; ++i) tensors.push_back(read_tensor(inputs, i));
        handle = to_handle(target->run_tensors(tensors, tag));
    });
}

sconce_status sconce_submit(sconce_model model, const sconce_frame* frame, const sconce_submission* submission,
                            sconce_request* request) {
    sconce_request unwanted = nullptr;
    sconce_request& handle = request != nullptr ? *request : unwanted;
    handle = nullptr;
    return guarded([&] {
        const auto target = handles::get<ModelSession>(model);
        const sconce_submission how =
            submission != nullptr ? read_struct(submission, "submission") : sconce_submission{};
        if (how.flags > (SCONCE_SUBMIT_PROFILE | SCONCE_SUBMIT_KEEP_INPUT | SCONCE_SUBMIT_BACKLOG))
            fail(SCONCE_ERROR_ARGUMENT, how.flags, " is not a set of SCONCE_SUBMIT_ flags");
        if (how.callback == nullptr) not_null(request, "request");
        sconce_frame reference{};
        const sconce_frame checked = read_frame(frame, 0, 1, reference);

        // The handle is in place before the callback can run.
        const auto made = target->new_request({checked.tag});
        made->set_terms(how, to_host(how, checked.tag));
        if (request != nullptr) handle = handles::add<sconce_request>(made);
        try {
            made->submit([&](message::Run& /*run*/) { made->add_frame(checked); });
        } catch (...) {
            if (request != nullptr) handles::release(std::exchange(handle, nullptr));
            throw;
        }
    });
}

sconce_status sconce_self_check(sconce_model model) {
    return guarded([&] { handles::get<ModelSession>(model)->self_check(); });
}

sconce_status sconce_wait(sconce_request request, uint64_t timeout_us, sconce_result* result) {
    return guarded([&] {
        sconce_result& handle = cleared(result, "result");
        handle = to_handle(handles::get<InferenceRequest>(request)->wait(timeout_us).at(0));
    });
}

sconce_status sconce_cancel(sconce_request request) {
    return guarded([&] { handles::get<InferenceRequest>(request)->cancel(); });
}
