// The exports that replace a handle's result.
#include <algorithm>
#include <cstdlib>

#include "arguments.hpp"
#include "base/limits.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "sconce_flat.h"
#include "session.hpp"

using namespace sconce;
using namespace sconce::flat;

namespace {

sconce_frame frame_of(const Session& session, const void* pixels, std::int32_t bytes, std::int32_t width,
                      std::int32_t height, std::int32_t stride, std::uint32_t format, std::uint64_t tag) {
    sconce_frame frame{sizeof frame, format, not_negative(width, "width"), not_negative(height, "height")};
    frame.planes[0] = {required(pixels, "pixels"), not_negative(bytes, "bytes"), stride};
    frame.tag = tag;
    frame.significant_bits = session.significant_bits;
    if (format == SCONCE_PIXEL_RGB8_PLANAR || format == SCONCE_PIXEL_RGB16_PLANAR) {
        const std::uint64_t row = std::uint64_t{frame.width} * (format == SCONCE_PIXEL_RGB8_PLANAR ? 1 : 2);
        const std::uint64_t plane = (stride == 0 ? row : static_cast<std::uint64_t>(std::llabs(stride))) * frame.height;
        for (int i = 1; i < 3; ++i) {
            const sconce_plane& last = frame.planes[i - 1];
            const std::uint64_t step = std::min(plane, last.size);
            frame.planes[i] = {static_cast<const char*>(last.data) + step, last.size - step, stride};
        }
    }
    return frame;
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
        const sconce_frame frame = frame_of(session, pixels, bytes, width, height, stride, format, 0);
        check_room(mask, capacity, std::uint64_t{frame.width} * frame.height, "the mask");
        Shared<sconce_result> result = make<sconce_result>(front().run, session.model.get(), &frame);
        write_mask(result.get(), -1, mask, capacity);
        return result;
    });
}

int32_t sconce_flat_run(int32_t handle, const void* pixels, int32_t bytes, int32_t width, int32_t height,
                        int32_t stride, uint32_t format, uint64_t tag) {
    return replace_result(handle, [&](Session& session) {
        const sconce_frame frame = frame_of(session, pixels, bytes, width, height, stride, format, tag);
        return make<sconce_result>(front().run, session.model.get(), &frame);
    });
}

int32_t sconce_flat_run_file(int32_t handle, const char* path, uint64_t tag) {
    return replace_result(handle, [&](Session& session) {
        const std::string file = read_text(required(path, "path"));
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
        const sconce_frame strip = frame_of(session, pixels, bytes, width, height, stride, format, tag);
        return make<sconce_result>(front().web_push, web_of(session).get(), &strip);
    });
}

int32_t sconce_flat_web_flush(int32_t handle) {
    return replace_result(
        handle, [&](Session& session) { return make<sconce_result>(front().web_flush, web_of(session).get()); });
}
