#pragma once

#include <map>

#include "files/paths.hpp"
#include "labels/class_names.hpp"
#include "labels/truth.hpp"

namespace sconce::cli {

struct TrueClass {
    int id = 0;
    std::string label;
};

/// Gives each class of the labels the model's id and label. A model with no classes of its own to compare, such as an
/// anomaly model, has 1 for every defect.
class ClassMatcher {
public:
    ClassMatcher(const JudgedModel& model, const Scoring& scoring, const TruthFlags& flags, Truth& truth);

    /// `file` is where it was met.
    TrueClass named(const std::string& name, const fs::path& file);

    /// For YOLO's number, with the list that names it, if there is one.
    TrueClass numbered(double number, const ClassNames* list, const fs::path& file);

    /// Throws if the model lacks any class that was met, and names them all.
    void finish();

private:
    TrueClass find(const std::string& given, const fs::path& file);
    TrueClass find(int number, const ClassNames* list, const fs::path& file);
    bool has_labels() const;

    const JudgedModel& model_;
    const Scoring& scoring_;
    Truth& truth_;
    const bool compares_, has_one_kind_;
    bool tells_offset_;
    const int offset_;
    std::map<std::string, std::string> renamed_;  ///< By the folded name.
    std::map<std::string, TrueClass> by_name_;
    std::map<std::pair<const ClassNames*, int>, TrueClass> by_number_;
    std::vector<std::string> lacking_;
    std::string first_lacking_in_;
    bool met_a_label_ = false;
};

}  // namespace sconce::cli
