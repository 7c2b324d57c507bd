#include "learning/learning.hpp"

#include <charconv>

#include "base/json.hpp"
#include "base/pipeline_file.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "protocol/learn_message.hpp"
#include "session/model_session.hpp"
#include "session/source.hpp"

namespace sconce {
namespace {

namespace fs = std::filesystem;

/// The options that only learning has.
class LearnOptions {
public:
    OwnOptions values{{"size", {}},          {"tiles", {}},    {"patches", {}},
                      {"false_rejects", {}}, {"keep_all", {}}, {"report", {}}};

    message::LearnSettings settings() const {
        message::LearnSettings settings;
        settings.tiles = is_on("tiles");
        settings.keep_all = is_on("keep_all");
        if (const auto& size = values.at("size")) {
            constexpr const char* wanted = "a width and a height from 32 to 4096, such as 384x256";
            const std::size_t cross = size->find_first_of("xX");
            settings.width = number<std::uint32_t>("size", size->substr(0, cross), 32, 4096, wanted);
            settings.height =
                number<std::uint32_t>("size", size->substr(cross + 1), 32, 4096, wanted);  // npos + 1 is the start
        }
        if (const auto& patches = values.at("patches"))
            settings.patches = number<std::uint32_t>("patches", *patches, 16, 65536, "a whole number from 16 to 65536");
        if (const auto& percent = values.at("false_rejects")) {
            settings.false_rejects =
                number("false_rejects", percent->substr(0, percent->size() - (percent->ends_with('%') ? 1 : 0)), 0.001,
                       25.0, "a percentage from 0.001 to 25, with a decimal point") /
                100;
        }
        return settings;
    }

private:
    [[noreturn]] void refuse(const char* key, const char* wanted) const {
        fail(SCONCE_ERROR_OPTION, "the option ", key, " is \"", values.at(key).value_or(""), "\", but must be ",
             wanted);
    }

    bool is_on(const char* key) const {
        const std::string word = lower_case(values.at(key).value_or("off"));
        if (word != "on" && word != "off") refuse(key, "one of: off, on");
        return word == "on";
    }

    template <class T>
    T number(const char* key, std::string_view text, T low, T high, const char* wanted) const {
        text = trim(text);
        T found = 0;
        const char* end = std::from_chars(text.data(), text.data() + text.size(), found).ptr;
        if (end != text.data() + text.size() || !(found >= low && found <= high)) refuse(key, wanted);
        return found;
    }
};

void check_paths(const fs::path& model, const fs::path& report, const fs::path& backbone) {
    const std::string name = os::to_utf8(model);
    std::error_code ignored;
    if (!model.has_filename() || fs::is_directory(model, ignored))
        fail(SCONCE_ERROR_ARGUMENT, '"', name, "\" is a folder. Name a file for the model, such as part.sconce");
    if (names_a_pipeline(name) || fs::absolute(model).lexically_normal() == fs::absolute(report).lexically_normal())
        fail(SCONCE_ERROR_ARGUMENT, name,
             " would be taken for a pipeline or a report. Name the model like part.sconce");
    if (fs::equivalent(model, backbone, ignored))
        fail(SCONCE_ERROR_ARGUMENT, name, " is the backbone. Give the model another name");
    // It would take the place of the recipe inside the model, and with it that of the thresholds.
    if (const fs::path beside = fs::path(model).replace_extension(".sconce.json"); fs::exists(beside, ignored))
        fail(SCONCE_ERROR_ARGUMENT, os::to_utf8(beside),
             " would override the new model's recipe. Remove it, or give the model another name");
}

/// From the bytes that are then written.
void try_model(std::span<const std::byte> bytes, const std::string& name, Options options) {
    options.recipe.clear();
    options.rules.reset();
    options.save_failed.clear();
    options.engine.rewrites = false;
    ModelSession(options, [&](const Options& own) {
        StagedModel staged = source_in_memory(bytes, nullptr, own);
        staged.open.name = name;
        return staged;
    }).close();
}

}  // namespace

std::string learn_from_folder(const std::string& folder, const std::string& backbone_path,
                              const std::string& model_path, std::string_view options_text) {
    LearnOptions own;
    Options options = parse_options(options_text, own.values);
    message::LearnSettings settings = own.settings();
    settings.pixel_size = options.pixel_size;
    if (options.rules)
        settings.rules =
            read_json(os::read_text(os::to_path(*options.rules), max_recipe_bytes), (*options.rules + " is").c_str())
                .dump();

    const fs::path model = os::to_path(model_path);
    const std::optional<std::string>& given_report = own.values.at("report");
    const fs::path report = given_report ? os::to_path(*given_report) : fs::path(model).replace_extension(".html");
    check_paths(model, report, os::to_path(backbone_path));
    std::error_code ignored;
    for (const fs::path& file : {model, report}) fs::create_directories(file.parent_path(), ignored);
    os::AtomicFile model_file(model);  // fails now, and not after the work, if the folder cannot be written
    os::AtomicFile report_file(report);

    // Its own worker keeps learning's memory, and any crash, away from the models that inspect parts.
    if (options.isolate != Isolate::off && options.worker.empty()) options.worker = "sconce-learn";
    const StagedModel backbone = source_in_file(backbone_path, nullptr, options);
    const std::string name = os::to_utf8(model.filename());
    const message::Learn request{
        {}, backbone.bytes->id(), backbone.open, os::to_utf8(fs::absolute(os::to_path(folder))), name, settings};
    const TransportChoice choice = choose_transport(options);
    const message::Learned learned =
        choice.transport->connection()->call(request, backbone.bytes, {std::chrono::hours(12)});

    const Slice bytes = backbone.bytes->slice_of(learned.model);
    try_model(bytes.bytes(), name, options);
    model_file.write(bytes.bytes());
    report_file.write(learned.report);
    report_file.commit();
    model_file.commit();

    nlohmann::ordered_json summary = parse_engine_json(learned.summary);
    summary["model"] = model_path;
    summary["report"] = os::to_utf8(report);
    return json_text(summary);
}

}  // namespace sconce
