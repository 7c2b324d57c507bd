// The exports that make requests.
#include <utility>

#include "boundary.hpp"
#include "log/log.hpp"
#include "session/pictures.hpp"
#include "session/request.hpp"

using namespace sconce;

namespace {

constexpr std::uint32_t largest_count = 65536;

void check_count(std::uint32_t count, std::uint32_t smallest) {
    if (count < smallest || count > largest_count)
        fail(SCONCE_ERROR_ARGUMENT, "count is ", count, ", but must be from ", smallest, " to ", largest_count);
}

struct HostFrame {
    sconce_frame given;
    Frame checked;

    void add_to(Request& request, message::Run& run) const { request.add_frame(run, given, request.stage(checked)); }
};

HostFrame read_frame(const sconce_frame* frames, std::uint32_t index, std::uint32_t count) {
    const sconce_frame frame = read_struct(frames, count == 1 ? "frame" : "frames", index);
    try {
        return {frame, check_frame(frame)};
    } catch (const Error& error) {
        const std::string text =
            Request::tagged({frame.tag}, cat(count == 1 ? "" : cat("frames[", index, "]: "), error.what()));
        log::write(SCONCE_LOG_ERROR, text);
        throw Error(error.status(), text);
    }
}

struct HostTensor {
    TensorBlock block;
    std::span<const std::byte> bytes;
};

HostTensor read_tensor(const sconce_tensor* inputs, std::uint32_t index) {
    const sconce_tensor tensor = read_struct(inputs, "inputs", index);
    if (tensor.rank > SCONCE_MAX_RANK)
        fail(SCONCE_ERROR_ARGUMENT, "inputs[", index, "].rank is ", tensor.rank, ", above ", SCONCE_MAX_RANK);
    const TensorBlock block{"", static_cast<Type>(tensor.type), Shape(tensor.shape, tensor.shape + tensor.rank), {}};
    const std::uint64_t needed = dense_bytes(block.type, block.shape);
    if (tensor.size < needed) {
        fail(SCONCE_ERROR_ARGUMENT, "inputs[", index, "] holds ", tensor.size, " bytes, but ", type_name(block.type),
             ' ', shape_text(block.shape), " needs ", needed);
    }
    return {block, needed == 0 ? std::span<const std::byte>() : callers_bytes(tensor.data, needed, "data")};
}

sconce_result to_handle(const std::shared_ptr<Result>& result) {
    return static_cast<sconce_result>(handles::add(result));
}

template <class Fill>
Request::Results run(const std::shared_ptr<Model>& model, std::vector<std::uint64_t> tags, const Fill& fill) {
    const auto request = std::make_shared<Request>(model, std::move(tags), sconce_submission{});
    request->submit([&](message::Run& message) { fill(*request, message); });
    return request->wait_and_take();
}

}  // namespace

sconce_status sconce_run(sconce_model model, const sconce_frame* frame, sconce_result* result) {
    return sconce_run_batch(model, frame, 1, result);
}

sconce_status sconce_run_batch(sconce_model model, const sconce_frame* frames, uint32_t count, sconce_result* results) {
    return guarded([&] {
        check_count(count, 1);
        std::fill_n(not_null(results, count == 1 ? "result" : "results"), count, nullptr);
        const auto target = handles::get<Model>(model);
        std::vector<HostFrame> checked;
        std::vector<std::uint64_t> tags;
        tags.reserve(count);
        for (std::uint32_t i = 0; i < count; ++i)
            tags.push_back(checked.emplace_back(read_frame(frames, i, count)).given.tag);

        const Request::Results found = run(target, tags, [&](Request& request, message::Run& message) {
            for (const HostFrame& frame : checked) frame.add_to(request, message);
        });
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
        if (size > max_image_bytes) {
            fail(SCONCE_ERROR_IMAGE, "the file holds ", size_text(size), ", above the limit of ",
                 size_text(max_image_bytes));
        }
        const auto target = handles::get<Model>(model);
        handle = to_handle(run(target, {tag}, [&](Request& request, message::Run& message) {
                               if (request.product().version->opened().decode_gray) flags |= SCONCE_DECODE_GRAY;
                               Decoded decoded = decode(*target->engine()->connection(), request.shared_from_this(),
                                                        request.stage(file), flags, nullptr);
                               decoded.frame.tag = decoded.block.tag = tag;
                               request.add_frame(message, decoded.frame, std::move(decoded.block));
                           }).at(0));
    });
}

sconce_status sconce_run_tensors(sconce_model model, const sconce_tensor* inputs, uint32_t count, uint64_t tag,
                                 sconce_result* result) {
    return guarded([&] {
        sconce_result& handle = cleared(result, "result");
        const auto target = handles::get<Model>(model);
        check_count(count, 0);
        std::vector<HostTensor> tensors;
        tensors.reserve(count);
        for (std::uint32_t i = 0; i < count; ++i) tensors.push_back(read_tensor(inputs, i));
        handle = to_handle(run(target, {tag}, [&](Operation& operation, message::Run& message) {
                               message.tag = tag;
                               for (const HostTensor& tensor : tensors)
                                   message.tensors.emplace_back(tensor.block).data = operation.stage(tensor.bytes);
                           }).at(0));
    });
}

sconce_status sconce_submit(sconce_model model, const sconce_frame* frame, const sconce_submission* submission,
                            sconce_request* request) {
    sconce_request unwanted = nullptr;
    sconce_request& handle = request != nullptr ? *request : unwanted;
    handle = nullptr;
    return guarded([&] {
        const auto target = handles::get<Model>(model);
        const sconce_submission how =
            submission != nullptr ? read_struct(submission, "submission") : sconce_submission{};
        if (how.flags > (SCONCE_SUBMIT_PROFILE | SCONCE_SUBMIT_KEEP_INPUT | SCONCE_SUBMIT_BACKLOG))
            fail(SCONCE_ERROR_ARGUMENT, how.flags, " is not a set of SCONCE_SUBMIT_ flags");
        if (how.callback == nullptr) not_null(request, "request");
        const HostFrame checked = read_frame(frame, 0, 1);

        // The handle is in place before the callback can run.
        const auto made = std::make_shared<Request>(target, std::vector{checked.given.tag}, how);
        if (request != nullptr) handle = static_cast<sconce_request>(handles::add(made));
        try {
            made->submit([&](message::Run& message) { checked.add_to(*made, message); });
        } catch (...) {
            if (request != nullptr) handles::release(std::exchange(handle, nullptr));
            throw;
        }
    });
}

sconce_status sconce_self_check(sconce_model model) {
    return guarded([&] {
        run(handles::get<Model>(model), {0},
            [](Operation& /*operation*/, message::Run& message) { message.self_check = true; });
    });
}

sconce_status sconce_wait(sconce_request request, uint64_t timeout_us, sconce_result* result) {
    return guarded([&] {
        sconce_result& handle = cleared(result, "result");
        handle = to_handle(handles::get<Request>(request)->wait(timeout_us).at(0));
    });
}

sconce_status sconce_cancel(sconce_request request) {
    return guarded([&] { handles::get<Request>(request)->cancel(); });
}
