// The list of class names that a labelling tool leaves beside the truth: classes.txt, data.yaml and their like.
#pragma once

#include <map>

#include "files/paths.hpp"
#include "results/results.hpp"

namespace sconce::cli {

struct ClassNames {
    fs::path file;
    std::vector<std::string> names;    ///< By the number that the truth gives them. Empty where a number is skipped.
    bool has_keypoints = false;        ///< Each box of a label file is followed by some.
    std::size_t keypoint_numbers = 0;  ///< For each of those: 2, 3, or 0 if that is not known.
    std::vector<double> sigmas;

    /// The model's class for that number. `by_number` is what it would be without names. Throws if there is none.
    int class_of(std::size_t number, const JudgedModel& model, int by_number) const;
};

/// Whether a file is such a list by its name, and so no image's label file.
bool is_a_name_list(const fs::path& file);

class NameFinder {
public:
    /// `given` is a list that the user has named, or is empty.
    NameFinder(const fs::path& truth_folder, const std::string& given);

    /// Null if there is none. Throws if the lists above that file disagree.
    const ClassNames* for_file(const fs::path& file);

private:
    std::optional<ClassNames> search(const fs::path& folder) const;

    std::optional<ClassNames> given_;
    fs::path data_set_;  ///< The folder that holds the images and the truth.
    std::map<fs::path, const ClassNames*> by_folder_;
    std::map<fs::path, ClassNames> by_file_;
};

}  // namespace sconce::cli
