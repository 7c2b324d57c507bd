// The exports that decode image files, and that turn a result into pictures.
#include "boundary.hpp"
#include "os/path.hpp"
#include "session/pictures.hpp"
#include "transport/transport.hpp"

using namespace sconce;

namespace {

/// An export that gives the frame that `make` returns, whose pixels lie in a buffer of the operation that it is given.
template <class Make>
sconce_status give_frame(sconce_buffer* buffer, sconce_frame* frame, const char* name, const Make& make) noexcept {
    return guarded([&] {
        sconce_buffer& handle = cleared(buffer, "buffer");
        struct_size_of(frame, name);
        const auto operation = std::make_shared<Operation>();
        const sconce_frame made = make(operation);
        handle = handles::add<sconce_buffer>(operation->slice_holding(made.planes[0].data).buffer);
        write_struct(frame, name, made);
    });
}

}  // namespace

sconce_status sconce_decode_file(const char* path, uint32_t flags, sconce_buffer* buffer, sconce_frame* frame) {
    return give_frame(buffer, frame, "frame", [&](const std::shared_ptr<Operation>& operation) {
        const Span file = operation->stage_file(os::to_path(not_null(path, "path")), max_image_bytes);
        return decode(*any_connection(), operation, file, flags, path);
    });
}

sconce_status sconce_image_open(const char* path, uint32_t flags, sconce_image* image, uint32_t* count) {
    return guarded([&] {
        sconce_image& handle = cleared(image, "image");
        std::uint32_t& frames = cleared(count, "count");
        const auto opened = std::make_shared<OpenImage>(not_null(path, "path"), flags);
        handle = handles::add<sconce_image>(opened);
        frames = opened->count();
    });
}

sconce_status sconce_image_decode(sconce_image image, uint32_t index, sconce_buffer* buffer, sconce_frame* frame) {
    return give_frame(buffer, frame, "frame", [&](const std::shared_ptr<Operation>& operation) {
        return handles::get<OpenImage>(image)->decode(index, operation);
    });
}

sconce_status sconce_result_save_mask(sconce_result result, const char* path) {
    return guarded([&] {
        const auto found = handles::get<Result>(result);
        save_mask(*found, not_null(path, "path"));
    });
}

sconce_status sconce_result_save_box_mask(sconce_result result, uint32_t index, const char* path) {
    return guarded([&] {
        const auto found = handles::get<Result>(result);
        const std::vector<BoxMaskBlock>& masks = found->box_masks();
        if (index >= masks.size()) fail(SCONCE_ERROR_ARGUMENT, "index ", index, " is beyond a list of ", masks.size());
        save_box_mask(*found, masks[index], not_null(path, "path"));
    });
}

sconce_status sconce_result_overlay(sconce_result result, const sconce_frame* frame, sconce_buffer* buffer,
                                    sconce_frame* overlay) {
    return give_frame(buffer, overlay, "overlay", [&](const std::shared_ptr<Operation>& operation) {
        const auto found = handles::get<Result>(result);
        return draw_overlay(*found, read_struct(frame, "frame"), operation);
    });
}

sconce_status sconce_result_save_overlay(sconce_result result, const sconce_frame* frame, const char* path) {
    return guarded([&] {
        const auto found = handles::get<Result>(result);
        save_overlay(*found, read_struct(frame, "frame"), not_null(path, "path"));
    });
}
