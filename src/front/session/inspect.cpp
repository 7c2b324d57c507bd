#include "session/inspect.hpp"

#include "base/json.hpp"
#include "rules/rulebook.hpp"

namespace sconce {

std::string inspect_model(const StagedModel& source, const Options& options) {
    using Json = nlohmann::ordered_json;
    const TransportChoice choice = choose_transport(options);
    Json description = parse_engine_json(
        choice.transport->connection()->call(message::Inspect{{}, source.open}, source.bytes, {options.open_timeout}));

    // Only an open model tells what rules can ask of it, so one that has rules is opened once more.
    const bool may_have_rules =
        options.rules || source.open.pipeline || description.value("recipe", Json()).contains("rules");
    try {
        if (may_have_rules && description.value("problem", Json()).is_null()) {
            const std::shared_ptr<ModelVersion> version = ModelVersion::open(choice, source, options, [] {});
            version->close();
            rules::Rulebook().for_model({version, &version->opened()}, options);
        }
    } catch (const Error& error) {
        description["problem"] = {{"status", status_name(error.status())}, {"message", error.what()}};
    }
    return with_isolation(json_text(description), choice, options);
}

}  // namespace sconce
