// A run's results, as read back from its folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "box.hpp"

namespace sconce::cli::review {

namespace fs = std::filesystem;

/// A class, a box or a region.
struct Item {
    int id = 0;
    std::string label, stage, mask;
    double score = 0;
    Box box;
    double area = 0;             ///< Its pixels, or without a mask those of its box.
    int parent = -1;             ///< In a pipeline, the place of the item that it was found in.
    std::vector<float> outline;  ///< x and y of a region's corners, thinned to what a screen can show.
};

struct Row {
    std::string name, file;
    std::string error;    ///< Empty only if it ran.
    std::string verdict;  ///< Empty without rules.
    std::vector<std::string> reasons;
    int width = 0, height = 0;
    std::vector<Item> classes, boxes, regions;
    std::optional<double> anomaly_score;
    std::string mask, heat_map, overlay;
    std::vector<std::pair<std::string, std::string>> tensors;  ///< Names, and files where they were written.
    std::vector<std::pair<std::string, double>> timings;       ///< In milliseconds.

    bool ran() const { return error.empty(); }
};

struct Run {
    fs::path file, folder, working_directory;
    std::string model, sha256, task, device, precision;
    bool ignore_orientation = false;
    bool lists_findings = false;  ///< Whether boxes or regions were looked for.

    /// By class id. They are all that the model has only if `knows_classes`, and otherwise those seen in the rows.
    std::vector<std::string> labels;
    bool knows_classes = false;

    std::vector<Row> rows;
    std::vector<std::string> gaps;  ///< A sentence for each sign that inputs have no row.

    std::string label(int id) const;

    /// The class of a mask that is no defect.
    int background() const;

    /// Where a page's file or folder goes. Pages of other files than results.jsonl may share a folder.
    fs::path output(const std::string& name) const;

    /// Where an input is now, or empty. `moved_to` is the folder of inputs, if the user has named it.
    fs::path locate(const Row& row, const std::string& moved_to) const;
};

/// Takes a result folder or a .jsonl file, and gives at least one row.
Run read_run(const std::string& argument);

}  // namespace sconce::cli::review
