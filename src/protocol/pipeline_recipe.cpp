#include "protocol/pipeline_recipe.hpp"

#include <algorithm>

#include "base/json_field.hpp"
#include "base/pipeline_file.hpp"

namespace sconce {
namespace {

using nlohmann::json;

constexpr int newest_format = 1;

constexpr std::array<Choice<Take>, 4> takes{
    {{"boxes", Take::boxes}, {"regions", Take::regions}, {"mask", Take::mask}, {"tensor", Take::tensor}}};
constexpr std::array<Choice<bool>, 2> views{{{"pixels", false}, {"mask", true}}};

void read_margin(const JsonField& section, Stage& stage) {
    const json* margin = section.find("margin");
    if (margin == nullptr) return;
    if (margin->is_number() && *margin >= 0 && *margin <= 1e6) {
        stage.margin = margin->get<double>();
        return;
    }
    const std::string text = margin->is_string() ? margin->get<std::string>() : "";
    double percent = -1;
    const char* rest = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
    if (trim(rest) != "%" || !(percent >= 0 && percent <= 1000))
        section.refuse("margin", R"(a number of pixels, or a share such as "10%")");
    stage.margin_share = percent / 100;
}

std::optional<Upright> read_upright(const JsonField& section) {
    const json* given = section.find("upright");
    if (given == nullptr) return std::nullopt;
    if (given->is_boolean()) return given->get<bool>() ? Upright::by_angle : Upright::no;
    const std::string word = given->is_string() ? lower_case(given->get<std::string>()) : "";
    if (word != "wide" && word != "tall") section.refuse("upright", R"(true, false, "wide" or "tall")");
    return word == "wide" ? Upright::wide : Upright::tall;
}

void read_filter(const JsonField& section, Stage& stage) {
    section.only_if(stage.takes_items() || stage.take == Take::mask, "labels",
                    "when it takes boxes, regions or a mask");
    for (const char* key : {"min_score", "top", "margin", "as"})
        section.only_if(stage.takes_items(), key, "when it takes boxes or regions");
    section.only_if(stage.take == Take::tensor, "tensor", "when it takes a tensor");
    section.only_if(stage.take == Take::boxes, "upright", "when it takes boxes");

    if (const json* labels = section.find("labels")) {
        const auto is_text = [](const json& label) { return label.is_string(); };
        if (!labels->is_array() || labels->empty() || !std::all_of(labels->begin(), labels->end(), is_text))
            section.refuse("labels", "a list of one or more labels");
        stage.labels = labels->get<std::vector<std::string>>();
        std::sort(stage.labels.begin(), stage.labels.end());
    }
    stage.min_score = section.number("min_score", -1e30, 1e30);
    stage.top = section.integer("top", 1, INT32_MAX);
    stage.as_mask = section.choice("as", views, false).value_or(false);
    const json* tensor = section.find("tensor");
    stage.tensor = tensor != nullptr && tensor->is_number_unsigned()
                       ? tensor->dump()
                       : section.text("tensor", "an output's name or index").value_or("");
    stage.upright = read_upright(section);
    read_margin(section, stage);
}

/// Also gives the name that it takes from.
std::pair<Stage, std::string> read_stage(const json& object, std::size_t index) {
    const JsonField section(object, cat("stages[", index, ']'),
                            {"name", "model", "recipe", "batch", "from", "take", "as", "labels", "min_score", "top",
                             "margin", "upright", "tensor"});
    Stage stage;
    stage.name = section.required("name", "a name").text("a name");
    stage.model = section.required("model", "the path of a model").text("the path of a model");
    if (const json* recipe = section.find("recipe"); recipe != nullptr && recipe->is_object()) {
        stage.recipe_text = recipe->dump();
    } else {
        stage.recipe_file = section.text("recipe", "a recipe, or the path of one").value_or("");
    }
    stage.batch = section.integer("batch", 1, 256);
    const std::string from = section.text("from", "the name of another stage").value_or("");
    section.only_if(!from.empty(), "take", R"(with "from")");
    stage.take = section.choice("take", takes, !from.empty()).value_or(Take::frame);
    read_filter(section, stage);
    return {stage, from};
}

std::vector<std::uint32_t> put_in_order(const std::vector<Stage>& stages) {
    std::vector<std::uint32_t> order;
    for (std::uint32_t last = 0; last < stages.size(); ++last) {
        std::vector<std::uint32_t> way;
        std::string names;
        for (std::uint32_t at = last; std::ranges::count(order, at) == 0; at = stages[at].from) {
            names += cat(way.empty() ? "" : " takes from ", '"', stages[at].name, '"');
            if (std::ranges::count(way, at) > 0) fail(SCONCE_ERROR_RECIPE, "its stages form a cycle: ", names);
            way.push_back(at);
            if (stages[at].take == Take::frame) break;
        }
        order.insert(order.end(), way.rbegin(), way.rend());
    }
    return order;
}

PipelineRecipe read_pipeline(const json& object) {
    if (object.is_object() && object.contains("task"))
        fail(SCONCE_ERROR_MODEL, "it is a recipe, not a model or a pipeline. Open the model, with this as its recipe");
    check_format(object, newest_format);
    const JsonField top(object, "", {"format", "stages", "rules", "pixel_size"});
    top.integer("format", 1, newest_format);
    const json* listed = top.find("stages");
    if (listed == nullptr || !listed->is_array() || listed->empty() || listed->size() > max_stages)
        top.refuse("stages", cat("a list of 1 to ", max_stages, " stages"));

    PipelineRecipe pipeline;
    std::vector<std::string> sources;
    for (const json& entry : *listed) {
        auto [stage, from] = read_stage(entry, sources.size());
        pipeline.stages.push_back(std::move(stage));
        sources.push_back(std::move(from));
    }
    std::vector<std::string_view> names;
    for (const Stage& stage : pipeline.stages) {
        if (std::find(names.begin(), names.end(), stage.name) != names.end())
            fail(SCONCE_ERROR_RECIPE, "two stages have the name \"", stage.name, '"');
        names.emplace_back(stage.name);
    }
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if (sources[i].empty()) continue;
        const auto found = std::find(names.begin(), names.end(), sources[i]);
        if (found == names.end()) {
            fail(SCONCE_ERROR_RECIPE, "the stage \"", names[i], "\" takes from the unknown stage \"", sources[i],
                 "\". Did you mean \"", nearest(sources[i], names), "\"?");
        }
        pipeline.stages[i].from = static_cast<std::uint32_t>(found - names.begin());
    }
    pipeline.order = put_in_order(pipeline.stages);
    if (const json* rules = top.find("rules")) pipeline.rules = rules->dump();
    pipeline.pixel_size = read_pixel_size(top);
    pipeline.json = object.dump();
    return pipeline;
}

}  // namespace

PipelineRecipe parse_pipeline(std::string_view text, const std::string& origin) {
    try {
        return read_pipeline(read_json(text));
    } catch (const Error& error) {
        fail(error.status(), origin, ": ", error.what());
    }
}

const char* take_name(Take take) {
    const auto found = std::find_if(takes.begin(), takes.end(), [&](const auto& entry) { return entry.value == take; });
    return found != takes.end() ? found->name : "frame";
}

}  // namespace sconce
