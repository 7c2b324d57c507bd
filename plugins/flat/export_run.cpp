// The exports that replace a handle's result.
#include "arguments.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "sconce_flat.h"
#include "session.hpp"

using namespace sconce;
using namespace sconce::flat;

namespace {

/// Calls sconce_run or sconce_web_push.
template <class Function, class Handle>
Shared<sconce_result> run_frame(Function function, Handle target, sconce_frame frame, const FrameFacts& facts) {
    if (frame.significant_bits == 0) frame.significant_bits = facts.significant_bits;
    if (frame.pixel_width_mm == 0) {
        frame.pixel_width_mm = facts.pixel_width_mm;
        frame.pixel_height_mm = facts.pixel_height_mm;
    }
    if (!facts.camera.empty()) frame.camera = facts.camera.c_str();
    return make<sconce_result>(function, target, &frame);
}

/// sconce_run_encoded takes no camera and no pixel size.
Shared<sconce_result> decode_and_run(sconce_model model, const std::string& path, std::uint64_t tag, FrameFacts facts) {
    const nlohmann::json description = read_json(fetch_text(front().describe, model));
    const std::uint32_t flags = (description.value("decode_gray", false) ? SCONCE_DECODE_GRAY : 0) |
                                (description.value("decode_window", false) ? SCONCE_DECODE_WINDOW : 0);
    sconce_buffer handle = nullptr;
    auto frame = fetch<sconce_frame>(front().decode_file, path.c_str(), flags, &handle);
    const Shared<sconce_buffer> pixels(handle, front().release);
    frame.tag = tag;
    facts.significant_bits = 0;
    return run_frame(front().run, model, frame, facts);
}

template <class Run>
std::int32_t replace_result(std::int32_t handle, const Run& run) {
    return with_session(handle, [&](Session& session) {
        session.result.set(nullptr);
        session.result.set(run(session));
    });
}

Shared<sconce_web> web_of(const Session& session) {
    if (Shared<sconce_web> web = session.web.get()) return web;
    fail(SCONCE_ERROR_ARGUMENT, "this handle has no web. Call sconce_flat_web_start first");
}

}  // namespace

int32_t sconce_flat_segment(int32_t handle, const void* pixels, int32_t bytes, int32_t width, int32_t height,
                            int32_t stride, uint32_t format, uint8_t* mask, int32_t capacity) {
    return replace_result(handle, [&](Session& session) {
        const sconce_frame frame = frame_of(pixels, bytes, width, height, stride, format, 0);
        check_room(mask, capacity, std::uint64_t{frame.width} * frame.height, "the mask");
        Shared<sconce_result> result = run_frame(front().run, session.model.get(), frame, session.facts.get());
        write_mask(result.get(), -1, mask, capacity);
        return result;
    });
}

int32_t sconce_flat_run(int32_t handle, const void* pixels, int32_t bytes, int32_t width, int32_t height,
                        int32_t stride, uint32_t format, uint64_t tag) {
    return replace_result(handle, [&](Session& session) {
        const sconce_frame frame = frame_of(pixels, bytes, width, height, stride, format, tag);
        return run_frame(front().run, session.model.get(), frame, session.facts.get());
    });
}

int32_t sconce_flat_run_file(int32_t handle, const char* path, uint64_t tag) {
    return replace_result(handle, [&](Session& session) {
        const std::string file = read_text(required(path, "path"));
        if (const FrameFacts facts = session.facts.get(); facts.pixel_width_mm != 0 || !facts.camera.empty())
            return decode_and_run(session.model.get(), file, tag, facts);
        const std::string bytes = os::read_text(os::to_path(file), max_image_bytes);
        try {
            // One call decodes and runs, so the model in force says how to decode, and no swap comes between.
            return make<sconce_result>(front().run_encoded, session.model.get(), bytes.data(), bytes.size(), 0U, tag);
        } catch (const Error& error) {
            fail(error.status(), file, ": ", error.what());
        }
    });
}

int32_t sconce_flat_web_start(int32_t handle, uint64_t first_row) {
    return replace_result(handle, [&](Session& session) {
        session.web.set(nullptr);
        session.web.set(make<sconce_web>(front().web_open, session.model.get(), first_row));
        return nullptr;
    });
}

int32_t sconce_flat_web_push(int32_t handle, const void* pixels, int32_t bytes, int32_t width, int32_t height,
                             int32_t stride, uint32_t format, uint64_t tag) {
    return replace_result(handle, [&](Session& session) {
        const sconce_frame strip = frame_of(pixels, bytes, width, height, stride, format, tag);
        return run_frame(front().web_push, web_of(session).get(), strip, session.facts.get());
    });
}

int32_t sconce_flat_web_flush(int32_t handle) {
    return replace_result(
        handle, [&](Session& session) { return make<sconce_result>(front().web_flush, web_of(session).get()); });
}
