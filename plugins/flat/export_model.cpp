// The exports that open, change and close a model.
#include "arguments.hpp"
#include "base/pixel_size.hpp"
#include "sconce_flat.h"
#include "session.hpp"
#include "system.hpp"

using namespace sconce;
using namespace sconce::flat;

namespace {

const char* null_if_empty(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

int32_t sconce_flat_open(const char* path, const char* options, int32_t* handle) {
    return guarded([&] {
        *required(handle, "handle") = 0;
        const std::string file = read_text(required(path, "path"));
        *handle = sessions::add(make<sconce_model>(front().open, file.c_str(), read_text(options).c_str()));
    });
}

int32_t sconce_flat_share(int32_t handle, int32_t* other) {
    give(other, 0);
    return with_session(handle, [&](Session& session) {
        required(other, "other");
        *other = sessions::add(session.model, session.facts.get());
    });
}

int32_t sconce_flat_close(int32_t handle) {
    return guarded([&] { sessions::remove(handle); });
}

int32_t sconce_flat_close_all() { return guarded(sessions::clear); }

int32_t sconce_flat_message(int32_t handle, char* text, int32_t capacity) {
    Session keeps_this_calls_failure_apart(nullptr);
    return guarded([&] { write_cut_text(sessions::message(handle), text, capacity); }, &keeps_this_calls_failure_apart);
}

int32_t sconce_flat_set_code_page(int32_t code_page) {
    return guarded([&] { set_code_page(code_page); });
}

int32_t sconce_flat_swap(int32_t handle, const char* path, const char* options) {
    return sconce_flat_swap_product(handle, path, nullptr, nullptr, options);
}

int32_t sconce_flat_swap_product(int32_t handle, const char* path, const char* recipe, const char* rules,
                                 const char* options) {
    return with_session(handle, [&](Session& session) {
        const std::string file = read_text(required(path, "path")), recipe_json = read_text(recipe),
                          rules_json = read_text(rules), changes = read_text(options);
        sconce_product product{sizeof product};
        product.path = file.c_str();
        product.recipe = null_if_empty(recipe_json);
        product.rules = null_if_empty(rules_json);
        product.options = changes.c_str();
        check(front().swap_product(session.model.get(), &product));
    });
}

int32_t sconce_flat_set_rules(int32_t handle, const char* json, uint64_t* revision) {
    give(revision, 0);
    return with_session(handle, [&](Session& session) {
        const std::string rules = read_text(json);
        check(front().set_rules(session.model.get(), null_if_empty(rules), revision));
    });
}

int32_t sconce_flat_get_rules(int32_t handle, char* json, int32_t capacity, int32_t* needed) {
    clear_text(json, capacity, needed);
    return with_session(handle, [&](Session& session) {
        write_text(fetch_text(front().get_rules, session.model.get()), json, capacity, needed);
    });
}

int32_t sconce_flat_set_significant_bits(int32_t handle, int32_t bits) {
    return with_session(handle, [&](Session& session) {
        if (bits < 0 || bits > 16) fail(SCONCE_ERROR_ARGUMENT, "bits is ", bits, ", but must be from 0 to 16");
        session.facts.change([&](FrameFacts& facts) { facts.significant_bits = static_cast<std::uint32_t>(bits); });
    });
}

int32_t sconce_flat_set_pixel_size(int32_t handle, double width_mm, double height_mm) {
    return with_session(handle, [&](Session& session) {
        if ((width_mm != 0 || height_mm != 0) && !is_plausible(PixelSize{width_mm, height_mm})) {
            fail(SCONCE_ERROR_ARGUMENT, "a pixel cannot be ", width_mm, " x ", height_mm,
                 " mm. Give a width and a height above 0, or 0 for both");
        }
        session.facts.change([&](FrameFacts& facts) {
            facts.pixel_width_mm = width_mm;
            facts.pixel_height_mm = height_mm;
        });
    });
}

int32_t sconce_flat_set_camera(int32_t handle, const char* name) {
    return with_session(handle, [&](Session& session) {
        session.facts.change([&](FrameFacts& facts) { facts.camera = read_text(name); });
    });
}

int32_t sconce_flat_describe(int32_t handle, char* json, int32_t capacity, int32_t* needed) {
    clear_text(json, capacity, needed);
    return with_session(handle, [&](Session& session) {
        write_text(fetch_text(front().describe, session.model.get()), json, capacity, needed);
    });
}
