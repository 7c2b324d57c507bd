// The exports that open a model and ask about it.
#include "boundary.hpp"
#include "doctor/doctor.hpp"
#include "session/inspect.hpp"
#include "session/model_session.hpp"
#include "session/source.hpp"
#include "transport/pinned_buffer.hpp"

using namespace sconce;

namespace {

ModelSession::Read from_file(const char* path, const char* recipe = nullptr) {
    return [file = not_null(path, "path"), recipe](const Options& options) {
        return source_in_file(file, recipe, options);
    };
}

ModelSession::Read from_memory(const void* bytes, std::uint64_t size, const char* recipe) {
    return [file = callers_bytes(bytes, size, "bytes"), recipe](const Options& options) {
        return source_in_memory(file, recipe, options);
    };
}

sconce_model open_model(const ModelSession::Read& read, const char* options) {
    return handles::add<sconce_model>(std::make_shared<ModelSession>(parse_options(or_none(options)), read),
                                      [](void* session) { static_cast<ModelSession*>(session)->close(); });
}

}  // namespace

sconce_status sconce_open(const char* path, const char* options, sconce_model* model) {
    return guarded([&] {
        sconce_model& handle = cleared(model, "model");
        handle = open_model(from_file(path), options);
    });
}

sconce_status sconce_open_memory(const void* bytes, uint64_t size, const char* recipe, const char* options,
                                 sconce_model* model) {
    return guarded([&] {
        sconce_model& handle = cleared(model, "model");
        handle = open_model(from_memory(bytes, size, recipe), options);
    });
}

sconce_status sconce_swap(sconce_model model, const char* path, const char* options) {
    return guarded([&] { handles::get<ModelSession>(model)->replace(or_none(options), nullptr, from_file(path)); });
}

sconce_status sconce_swap_memory(sconce_model model, const void* bytes, uint64_t size, const char* recipe,
                                 const char* options) {
    return guarded([&] {
        handles::get<ModelSession>(model)->replace(or_none(options), nullptr, from_memory(bytes, size, recipe));
    });
}

sconce_status sconce_swap_product(sconce_model model, const sconce_product* product) {
    return guarded([&] {
        const auto target = handles::get<ModelSession>(model);
        const sconce_product next = read_struct(product, "product");
        if ((next.path != nullptr) == (next.bytes != nullptr))
            fail(SCONCE_ERROR_ARGUMENT, "a product needs either a path or bytes, and not both");
        target->replace(
            or_none(next.options), next.rules,
            next.path != nullptr ? from_file(next.path, next.recipe) : from_memory(next.bytes, next.size, next.recipe));
    });
}

sconce_status sconce_set_rules(sconce_model model, const char* json, uint64_t* revision) {
    return guarded([&] {
        const std::uint64_t now = handles::get<ModelSession>(model)->set_rules(json);
        if (revision != nullptr) *revision = now;
    });
}

sconce_status sconce_get_rules(sconce_model model, char* json, uint64_t capacity, uint64_t* needed) {
    return guarded([&] {
        const std::shared_ptr<const rules::Rules> rules = handles::get<ModelSession>(model)->product().rules;
        copy_text(rules ? rules->json : "null", json, capacity, needed);
    });
}

sconce_status sconce_drain(sconce_model model, uint64_t timeout_us) {
    return guarded([&] { handles::get<ModelSession>(model)->drain(timeout_us); });
}

sconce_status sconce_trim(sconce_model model) {
    return guarded([&] { handles::get<ModelSession>(model)->trim(); });
}

sconce_status sconce_get_health(sconce_model model, sconce_health* health) {
    return guarded([&] { write_struct(health, "health", handles::get<ModelSession>(model)->health()); });
}

sconce_status sconce_describe(sconce_model model, char* json, uint64_t capacity, uint64_t* needed) {
    return guarded(
        [&] { copy_text(handles::get<ModelSession>(model)->version()->opened().description, json, capacity, needed); });
}

sconce_status sconce_inspect(const char* path, const char* options, sconce_buffer* buffer, const char** json) {
    return give_text(buffer, json, [&] {
        const Options parsed = parse_options(or_none(options));
        return inspect_model(from_file(path)(parsed), parsed);
    });
}

sconce_status sconce_doctor(const char* model_path, const char* options, const char* log_folder, sconce_buffer* buffer,
                            const char** json) {
    return give_text(buffer, json, [&] {
        return doctor::examine({or_none(model_path), or_none(options), or_none(log_folder)});
    });
}

sconce_status sconce_get_statistics(sconce_model model, sconce_statistics* statistics) {
    return guarded([&] { write_struct(statistics, "statistics", handles::get<ModelSession>(model)->statistics()); });
}

sconce_status sconce_lend(sconce_model model, uint64_t size, sconce_buffer* buffer, void** data) {
    return guarded([&] {
        sconce_buffer& handle = cleared(buffer, "buffer");
        void*& address = cleared(data, "data");
        const Slice slice = handles::get<ModelSession>(model)->lend(size);
        handle = handles::add<sconce_buffer>(std::make_shared<PinnedBuffer>(slice));
        address = slice.bytes().data();
    });
}
