// What each input really is: from its class folder, its mask image or its YOLO label file.
#pragma once

#include <set>

#include "files/paths.hpp"
#include "labels/mask_values.hpp"
#include "results/scoring.hpp"

namespace sconce::cli {

struct TruthFlags {
    std::string masks, yolo, names, mask_values;
    std::optional<int> ignore_id, yolo_offset;
};

struct TrueBox {
    int id = 0;     ///< The model's, if it is a detector.
    Bounds shares;  ///< Of the image's width and height.
    std::string label;

    Bounds in_pixels(const Row& row) const {
        return {shares.x * row.width, shares.y * row.height, shares.width * row.width, shares.height * row.height};
    }
};

struct ImageTruth {
    std::string folder;     ///< The one that names its class.
    std::optional<int> id;  ///< The model's class of that name.
    fs::path file;          ///< Its mask or label file. Empty for none, which means a good part.
    std::vector<TrueBox> boxes;
    MaskValues values;
    bool defective = false;  ///< With masks, known only once they are read.
};

struct Truth {
    enum class Kind { folders, masks, yolo };

    Kind kind = Kind::folders;
    fs::path folder;
    std::optional<int> ignore_id;
    std::vector<ImageTruth> images;  ///< One for each row.
    std::vector<std::string> notes;
    std::vector<std::string> unmatched;  ///< Masks or label files that belong to no row.
    std::set<std::string> name_files;    ///< The lists by whose names its classes were matched with the model's.

    // For masks.
    StageInfo classes;  ///< What their ids are of.
    std::optional<MaskValues> given_values;
    std::vector<ValueRange> guessed_levels;
};

/// Refuses a folder of truth that is not there, before any time is spent on running.
void check_folders(const TruthFlags& flags);

/// Gives only its kind and its folder.
Truth find_truth(const RunResults& run, const TruthFlags& flags, const std::string& moved_to);

/// Pairs each row with its truth. Masks are read later.
void read_truth(const RunResults& run, const Scoring& scoring, const TruthFlags& flags, Truth& truth);

/// Reads each image's label file, of boxes or polygons.
void read_yolo(const RunResults& run, const Scoring& scoring, const TruthFlags& flags, Truth& truth);

}  // namespace sconce::cli
