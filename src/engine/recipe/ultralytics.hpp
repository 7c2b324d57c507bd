// A recipe from what Ultralytics' and YOLOv5's exporters put in a model.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sconce {

/// Among the model archive's extra files.
constexpr const char* ultralytics_metadata_name = "config.txt";

struct ImportedRecipe {
    std::optional<std::string> json;  ///< Absent if the text is something else.
    std::string warning;
};

ImportedRecipe import_ultralytics(std::string_view metadata);

}  // namespace sconce
