#include "recipe/parts.hpp"

namespace sconce {

OutputRecipe read_segment_settings(const nlohmann::json& object) {
    const JsonField section(
        object, "output",
        {"tensor", "activation", "threshold", "grow_threshold", "probabilities", "regions", "mask", "min_area",
         "background", "class_ids", "channels_last", "multi_label", "margin", "ignore_border"});
    OutputRecipe output = read_shared_settings(section);
    output.threshold = read_probability(section, "threshold");
    set_grow_threshold(section, read_probability(section, "grow_threshold"), output);
    output.probabilities = section.flag("probabilities").value_or(output.probabilities);
    const nlohmann::json* background = section.find("background");
    output.background = background != nullptr && background->is_null()
                            ? -1
                            : section.integer("background", 0, max_classes - 1).value_or(0);
    output.background_given = background != nullptr;
    output.class_ids = section.flag("class_ids");
    section.only_if(output.class_ids != true, "multi_label", R"(without "class_ids": true)");
    output.multi_label = section.flag("multi_label");
    if (output.multi_label == true && output.activation == Activation::softmax)
        section.refuse("activation", R"("sigmoid" or "none" with "multi_label": true)");
    output.channels_last = section.flag("channels_last");
    return output;
}

}  // namespace sconce
