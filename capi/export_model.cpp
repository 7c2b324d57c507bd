// The exports that open a model and ask about it.
#include "base/json.hpp"
#include "boundary.hpp"
#include "doctor/doctor.hpp"
#include "session/model.hpp"
#include "session/source.hpp"
#include "transport/pinned_buffer.hpp"

using namespace sconce;

namespace {

const char* or_none(const char* text) { return text != nullptr ? text : ""; }

std::pair<sconce_buffer, const char*> lend_text(const std::string& text) {
    Operation operation;
    const Slice copy = operation.slice_of(operation.stage(std::as_bytes(std::span(text.c_str(), text.size() + 1))));
    return {static_cast<sconce_buffer>(handles::add(std::make_shared<PinnedBuffer>(copy, false))),
            reinterpret_cast<const char*>(copy.bytes().data())};
}

Model::Read from_file(const char* path, const char* recipe = nullptr) {
    return [file = not_null(path, "path"), recipe](const Options& options) {
        return source_in_file(file, recipe, options);
    };
}

Model::Read from_memory(const void* bytes, std::uint64_t size, const char* recipe) {
    return [file = callers_bytes(bytes, size, "bytes"), recipe](const Options& options) {
        return source_in_memory(file, recipe, options);
    };
}

sconce_model open_model(const Model::Read& read, const char* options) {
    return static_cast<sconce_model>(handles::add(std::make_shared<Model>(parse_options(or_none(options)), read)));
}

/// Only an open model tells what rules can ask of it, so one that has rules is opened once more.
std::string with_rules_checked(const std::string& description, const EngineChoice& choice, const Source& source,
                               const Options& options) {
    using Json = nlohmann::ordered_json;
    Json whole = parse_engine_json(description);
    const bool may_have_rules =
        options.rules || !source.open.stages.empty() || whole.value("recipe", Json()).contains("rules");
    if (!may_have_rules || !whole.value("problem", Json()).is_null()) return description;
    try {
        const std::shared_ptr<ModelVersion> version = ModelVersion::open(choice, source, options);
        version->close();
        line::Rulebook().for_model({version, &version->opened()}, options);
    } catch (const Error& error) {
        whole["problem"] = {{"status", status_name(error.status())}, {"message", error.what()}};
    }
    return whole.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string inspect(const Model::Read& read, const Options& options) {
    const Source source = read(options);
    const EngineChoice choice = choose_engine(options);
    const std::string description =
        choice.engine->connection()->call(message::Inspect{{}, source.open}, source.bytes, {options.open_timeout});
    return with_isolation(with_rules_checked(description, choice, source, options), choice.engine->is_isolated(),
                          choice.reason, options.worker);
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
    return guarded([&] { handles::get<Model>(model)->replace(or_none(options), nullptr, from_file(path)); });
}

sconce_status sconce_swap_memory(sconce_model model, const void* bytes, uint64_t size, const char* recipe,
                                 const char* options) {
    return guarded(
        [&] { handles::get<Model>(model)->replace(or_none(options), nullptr, from_memory(bytes, size, recipe)); });
}

sconce_status sconce_swap_product(sconce_model model, const sconce_product* product) {
    return guarded([&] {
        const auto target = handles::get<Model>(model);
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
        const std::uint64_t now = handles::get<Model>(model)->set_rules(json);
        if (revision != nullptr) *revision = now;
    });
}

sconce_status sconce_get_rules(sconce_model model, char* json, uint64_t capacity, uint64_t* needed) {
    return guarded([&] {
        const std::shared_ptr<const line::Rules> rules = handles::get<Model>(model)->rules();
        copy_text(rules ? rules->json : "null", json, capacity, needed);
    });
}

sconce_status sconce_trim(sconce_model model) {
    return guarded([&] { handles::get<Model>(model)->trim(); });
}

sconce_status sconce_get_health(sconce_model model, sconce_health* health) {
    return guarded([&] { write_struct(health, "health", handles::get<Model>(model)->health()); });
}

sconce_status sconce_describe(sconce_model model, char* json, uint64_t capacity, uint64_t* needed) {
    return guarded(
        [&] { copy_text(handles::get<Model>(model)->version()->opened().description, json, capacity, needed); });
}

sconce_status sconce_inspect(const char* path, const char* options, sconce_buffer* buffer, const char** json) {
    return guarded([&] {
        sconce_buffer& handle = cleared(buffer, "buffer");
        const char*& address = cleared(json, "json");
        std::tie(handle, address) = lend_text(inspect(from_file(path), parse_options(or_none(options))));
    });
}

sconce_status sconce_doctor(const char* model_path, const char* options, const char* log_folder, sconce_buffer* buffer,
                            const char** json) {
    return guarded([&] {
        sconce_buffer& handle = cleared(buffer, "buffer");
        const char*& address = cleared(json, "json");
        std::tie(handle, address) =
            lend_text(doctor::examine({or_none(model_path), or_none(options), or_none(log_folder)}));
    });
}

sconce_status sconce_get_statistics(sconce_model model, sconce_statistics* statistics) {
    return guarded([&] { write_struct(statistics, "statistics", handles::get<Model>(model)->statistics()); });
}

sconce_status sconce_lend(sconce_model model, uint64_t size, sconce_buffer* buffer, void** data) {
    return guarded([&] {
        sconce_buffer& handle = cleared(buffer, "buffer");
        void*& address = cleared(data, "data");
        const Slice slice = handles::get<Model>(model)->lend(size);
        handle = static_cast<sconce_buffer>(handles::add(std::make_shared<PinnedBuffer>(slice, true)));
        address = slice.bytes().data();
    });
}
