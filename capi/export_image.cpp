// The exports that decode image files, and that turn a result into pictures.
#include "boundary.hpp"
#include "os/path.hpp"
#include "session/pictures.hpp"
#include "transport/transport.hpp"

using namespace sconce;

sconce_status sconce_decode_file(const char* path, uint32_t flags, sconce_buffer* buffer, sconce_frame* frame) {
    return guarded([&] {
        sconce_buffer& handle = cleared(buffer, "buffer");
        struct_size_of(frame, "frame");
        const auto operation = std::make_shared<Operation>();
        const Span file = operation->stage_file(os::to_path(not_null(path, "path")), max_image_bytes);
        const sconce_frame decoded = decode(*any_connection(), operation, file, flags, path);
        write_struct(frame, "frame", decoded);
        handle = handles::add<sconce_buffer>(operation->slice_holding(decoded.planes[0].data).buffer);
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

sconce_status sconce_result_save_overlay(sconce_result result, const sconce_frame* frame, const char* path) {
    return guarded([&] {
        const auto found = handles::get<Result>(result);
        save_overlay(*found, read_struct(frame, "frame"), not_null(path, "path"));
    });
}
