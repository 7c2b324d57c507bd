#include "output/run_record.hpp"

#include "console/json.hpp"
#include "files/layout.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"
#include "files/writing.hpp"

namespace sconce::cli {
namespace {

constexpr int format = 1;

Json fields_of(const Json& description, std::initializer_list<const char*> keys) {
    Json fields = Json::object();
    for (const char* key : keys) fields[key] = description.value(key, Json());
    fields["labels"] = description.value("labels", Json::array());
    // For eval, which cannot tell these from the rows.
    for (const char* key : {"background", "threshold"}) {
        const Json::json_pointer setting(std::string("/recipe/output/") + key);
        if (description.contains(setting)) fields[key] = description[setting];
    }
    return fields;
}

/// A model may be renamed, and one GPU is as good as another.
Json comparable(const RunRecord& record) {
    Json facts = Json::object();
    for (const auto& [key, words] : {std::pair("sha256", "the model's SHA-256"),
                                     {"recipe_sha256", "the recipe's SHA-256"},
                                     {"labels", "the list of labels"},
                                     {"precision", "precision"}}) {
        facts[words] = record.model.value(key, Json());
    }
    Json& stages = facts["the list of stages"];
    for (const Json& stage : record.model.value("stages", Json::array()))
        stages.push_back(fields_of(stage, {"name", "sha256", "recipe_sha256", "task", "precision"}));
    const std::string device = record.model.value("device", "");
    facts["device"] = device.substr(0, device.find(':'));
    facts.update(record.settings);
    return facts;
}

}  // namespace

void RunRecord::set_model(const Json& description) {
    model = fields_of(description, {"name", "sha256", "recipe_sha256", "task", "device", "precision"});
    for (const char* key : {"engine", "decode_window"}) {
        if (description.contains(key)) model[key] = description[key];
    }
    for (const Json& stage : description.value("stages", Json::array())) {
        model["stages"].push_back(fields_of(stage, {"name", "sha256", "recipe_sha256", "task", "precision", "from"}));
        model["labels"] = model["stages"].back()["labels"];
    }
}

std::string RunRecord::differences_from(const RunRecord& other) const {
    Json ours = comparable(*this);
    const Json theirs = comparable(other);
    for (const auto& fact : theirs.items()) ours.emplace(fact.key(), nullptr);
    std::string found;
    // A record need not name its engine.
    if (model.contains("engine") && other.model.contains("engine") && model["engine"] != other.model["engine"])
        found = "engine is " + to_text(model["engine"]) + ", not " + to_text(other.model["engine"]);
    for (const auto& fact : ours.items()) {
        const std::string here = to_text(fact.value());
        const std::string there = to_text(theirs.value(fact.key(), Json()));
        if (here == there) continue;
        found.append(found.empty() ? "" : "; ").append(fact.key());
        if (here.size() + there.size() > 160) {
            found += " differs";
        } else {
            found.append(" is ").append(here).append(", not ").append(there);
        }
    }
    return found;
}

std::optional<RunRecord> RunRecord::read(const std::filesystem::path& folder) {
    const std::filesystem::path path = folder / layout::record;
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
    try {
        const Json json = parse_row(read_file(path));
        if (json.at("format") != format) {
            throw std::runtime_error(path_text(path) + " has format " + to_text(json["format"]) +
                                     ", and this version knows only " + std::to_string(format) +
                                     ". Use the version of Sconce that wrote it");
        }
        RunRecord record;
        json.at("working_directory").get_to(record.working_directory);
        json.at("root").get_to(record.root);
        json.at("finished").get_to(record.finished);
        record.model = json.at("model");
        record.settings = json.at("settings");
        record.inputs = json.at("inputs");
        record.watched = json.value("watched", record.inputs.is_null());
        if (const Json& part = json.at("shard"); !part.is_null())
            record.shard = Shard::parse(to_text(part.at("index")) + '/' + to_text(part.at("count")));
        return record;
    } catch (const Json::exception& error) {
        throw std::runtime_error(path_text(path) + " is damaged, or not Sconce's: " + error.what());
    }
}

Json RunRecord::to_json() const {
    return {{"format", format},
            {"sconce", sconce_version()},
            {"working_directory", working_directory},
            {"root", root},
            {"model", model},
            {"settings", settings},
            {"shard", shard ? Json{{"index", shard->index}, {"count", shard->count}} : Json()},
            {"inputs", inputs},
            {"watched", watched},
            {"finished", finished}};
}

void RunRecord::write(const std::filesystem::path& folder) const {
    write_durably(folder / layout::record, to_text(to_json(), 2) + '\n');
}

void rebase_file(Json& row, const std::string& from, const std::string& to) {
    if (from == to) return;
    // The folder may be another system's, whose paths std::filesystem would misjudge.
    const std::string file = row["file"];
    const bool is_absolute = file.starts_with('/') || file.starts_with('\\') || (file.size() > 1 && file[1] == ':');
    if (!is_absolute) row["file"] = from + (from.ends_with('/') ? "" : "/") + file;
}

}  // namespace sconce::cli
