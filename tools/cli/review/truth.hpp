// What each input really is: from its class folder, its mask image or its YOLO label file.
#pragma once

#include "scoring.hpp"

namespace sconce::cli::review {

struct TrueBox {
    int id = 0;
    Box shares;  ///< Of the image's width and height.

    Box in_pixels(const Row& row) const {
        return {shares.x * row.width, shares.y * row.height, shares.width * row.width, shares.height * row.height};
    }
};

struct ImageTruth {
    std::string folder;     ///< The one that names its class.
    std::optional<int> id;  ///< The model's class of that name.
    fs::path file;          ///< Its mask or label file. Empty for none, which means a good part.
    std::vector<TrueBox> boxes;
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
};

/// Refuses a folder of truth that is not there, before any time is spent on running.
void check_folders(const TruthFlags& flags);

Truth find_truth(const Run& run, const Scoring& scoring, const EvalFlags& flags);

/// Takes boxes and polygons, and adds `offset` to each class.
std::vector<TrueBox> read_yolo(const fs::path& file, const Run& run, int offset);

}  // namespace sconce::cli::review
