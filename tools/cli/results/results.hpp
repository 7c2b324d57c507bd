// A run's results, as read back from its folder.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/pixel_size.hpp"
#include "console/json.hpp"
#include "files/file_version.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "results/shapes.hpp"

namespace sconce::cli {

enum class ItemList { none, classes, boxes, regions };

/// Where an item lies in its row.
struct ItemIndex {
    ItemList list = ItemList::none;
    std::size_t index = 0;

    auto operator<=>(const ItemIndex&) const = default;
};

/// The measures that a rule can have, in the order of `ItemMeasures`.
inline constexpr std::array<std::string_view, 7> measure_names{"area",  "length", "breadth", "perimeter",
                                                               "width", "height", "angle"};
using ItemMeasures = std::array<double, measure_names.size()>;

/// A class, a box or a region.
struct RowItem {
    int id = 0;
    std::string label, stage, mask;
    double score = 0;
    Bounds box;
    double area = 0;             ///< Its pixels, or without a mask those of its box.
    ItemIndex parent;            ///< In a pipeline, the item that it was found in.
    std::vector<float> outline;  ///< x and y of a region's corners, thinned to what a screen can show.
    ItemMeasures pixels{};
    std::optional<ItemMeasures> millimetres;
    std::optional<RotatedBox> rotated;
    std::vector<NamedPoint> keypoints;
};

struct Row {
    std::string name, file;
    std::string input;           ///< The name less any ~2. The rows of a file that was written again share it.
    std::size_t later_rows = 0;  ///< How many of them came after this one.
    std::string source;          ///< That less any #3 of a frame: the file's path from the folder of inputs.
    FrameIndex frame;
    FileVersion version;
    std::string error;    ///< Empty only if it ran.
    std::string verdict;  ///< Empty without rules.
    std::vector<std::string> reasons;
    std::string omitted;            ///< The first thing that a cap or a filter kept out of it.
    std::vector<ItemIndex> blamed;  ///< For each reason.
    int width = 0, height = 0;      ///< Zero unless it has run.
    PixelSize pixel_size;
    std::vector<RowItem> classes, boxes, regions;
    std::optional<double> anomaly_score;
    std::string mask, mask_stage, heat_map, overlay;
    std::vector<std::pair<std::string, std::string>>
        stage_masks;                                           ///< A pipeline's other masks, with their stages first.
    std::vector<std::pair<std::string, std::string>> tensors;  ///< Names, and files where they were written.
    std::vector<std::pair<std::string, double>> timings;       ///< In milliseconds.

    bool ran() const { return error.empty(); }

    /// Null if there is none.
    const RowItem* at(ItemIndex place) const;

    /// Empty if that stage has none. A single model's stage has no name.
    std::string mask_of(const std::string& stage) const;
};

/// A model: the run's only one, or one of a pipeline's.
struct JudgedModel {
    std::string name, from, task;

    /// By class id. They are all that the model has only if `knows_classes`, and otherwise those seen in the rows.
    std::vector<std::string> labels;
    bool knows_classes = false;

    int background = 0;          ///< The class of a mask that is no defect.
    bool has_background = true;  ///< False if the recipe says that this class is one like the others.
    double threshold = 0;        ///< A detector gives no box with a lower score.

    bool makes_masks() const { return task == "segment" || task == "anomaly"; }

    /// That is so for detect, obb and pose, and is taken to be so for a task that is not known here.
    bool makes_boxes() const;
    std::string label(int id) const;

    /// The one class with that label, or else the one whose label is only spelled in another way.
    std::optional<int> id_named(const std::string& wanted) const;
};

struct RunResults {
    fs::path file, folder, working_directory;
    std::string model, sha256, task, device, precision;
    std::uint32_t decoding = 0;  ///< The flags that show an input as it ran, but in its colours.
    bool has_rules = false;
    bool is_whole = false;        ///< Its record says that each input has its row.
    bool lists_findings = false;  ///< Whether boxes or regions were looked for.

    JudgedModel judged;               ///< The model. For a pipeline, its task is "pipeline" until a stage is chosen.
    std::vector<JudgedModel> stages;  ///< Of a pipeline.

    std::vector<Row> rows;
    std::vector<std::string> gaps;  ///< A sentence for each sign that inputs have no row.

    /// `judged` if there is no such stage.
    const JudgedModel& stage_named(const std::string& name) const;

    /// 0 if there is no such stage.
    std::size_t stage_index(const std::string& name) const;

    /// Where a page's file or folder goes. Pages of other files than results.jsonl may share a folder.
    fs::path output(const std::string& name) const;

    /// The folder that the rows' names start from, with a slash at its end.
    std::string input_root(const std::string& moved_to) const;

    /// Where an input is now, or empty. `moved_to` is the folder of inputs, if the user has named it.
    fs::path locate(const Row& row, const std::string& moved_to) const;
};

/// Adds a sentence if any rows lack findings that the network gave.
void note_omissions(const RunResults& run, std::vector<std::string>& notes);

/// Takes a result folder or a .jsonl file, and gives at least one row.
RunResults read_results(const std::string& argument);

/// What is known of a run before it starts: its record, and for each frame a row that has only its first fields.
RunResults planned_results(const Json& record, const std::vector<Json>& rows);

}  // namespace sconce::cli
