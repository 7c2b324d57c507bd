#include <array>
#include <charconv>
#include <cmath>
#include <sstream>
#include <utility>

#include "console/wording.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"
#include "labels/class_names.hpp"
#include "labels/truth.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {
namespace {

std::vector<double> numbers_in(const std::string& line) {
    std::vector<double> numbers;
    std::istringstream words(line);
    for (std::string word; words >> word;) {
        const char* end = word.data() + word.size();
        const auto [stop, problem] = std::from_chars(word.data(), end, numbers.emplace_back());
        if (stop != end || problem != std::errc() || !std::isfinite(numbers.back())) {
            throw std::runtime_error('"' + word.substr(0, 40) +
                                     "\" is not a number. A line is like \"0 0.5 0.5 0.2 0.1\", in UTF-8");
        }
    }
    return numbers;
}

Bounds box_of(const std::vector<double>& numbers) {
    if (numbers.size() < 5 || numbers.size() % 2 == 0) {
        throw std::runtime_error("it has " + counted(numbers.size(), "number") +
                                 ", but needs a class and then a box's centre and size, or a polygon's corners");
    }
    for (std::size_t i = 1; i < numbers.size(); ++i) {
        // Labelling tools let a box stray a little over the edge.
        if (numbers[i] < -0.1 || numbers[i] > 1.1)
            throw std::runtime_error(shortest(numbers[i]) + " is not a share of the image's size, from 0 to 1");
    }
    if (numbers.size() == 5) {
        if (numbers[3] < 0 || numbers[4] < 0) throw std::runtime_error("the box has a negative size");
        return {numbers[1] - numbers[3] / 2, numbers[2] - numbers[4] / 2, numbers[3], numbers[4]};
    }
    std::array<double, 2> low{numbers[1], numbers[2]};
    std::array<double, 2> high = low;
    for (std::size_t i = 0; i + 1 < numbers.size(); ++i) {
        low[i % 2] = std::min(low[i % 2], numbers[i + 1]);
        high[i % 2] = std::max(high[i % 2], numbers[i + 1]);
    }
    return {low[0], low[1], high[0] - low[0], high[1] - low[1]};
}

/// Gives each class of the label files the model's id and label.
class ClassMatcher {
public:
    ClassMatcher(const StageInfo& model, const TruthFlags& flags, Truth& truth)
        : model_(model),
          truth_(truth),
          by_name_(!flags.yolo_offset),
          offset_(flags.yolo_offset.value_or(model.makes_masks() || is_background_name(model.label(0)) ? 1 : 0)) {}

    const TrueBox& match(double number, const ClassNames* list) {
        if (number < 0 || number > UINT16_MAX || number != std::floor(number))
            throw std::runtime_error("the class is " + shortest(number) + ", but must be a whole number from 0");
        const std::pair key(list, static_cast<int>(number));
        const auto known = matches_.find(key);
        return known != matches_.end() ? known->second : matches_[key] = find(key.second, key.first);
    }

private:
    TrueBox find(int number, const ClassNames* list) {
        const bool is_named = list != nullptr && number < std::ssize(list->names) && !list->names[number].empty();
        const int id = number + offset_;
        // Only a detector's classes are compared.
        if (model_.task != "detect") {
            const bool counts_alike = model_.task == "segment" && id < std::ssize(model_.labels);
            return {
                id,
                {},
                is_named ? list->names[number] : (counts_alike ? model_.label(id) : "class " + std::to_string(number))};
        }
        if (!is_named && model_.knows_classes && id >= std::ssize(model_.labels)) {
            throw std::runtime_error("the class is " + std::to_string(number) + ", but the model's are 0 to " +
                                     std::to_string(std::ssize(model_.labels) - 1 - offset_));
        }
        if (list == nullptr || !has_labels()) {
            if (by_name_ && offset_ > 0 && std::exchange(is_first_, false)) {
                truth_.notes.push_back("YOLO's class 0 is taken as " + model_.label(1) +
                                       ", since the model's is the background. See --yolo-offset.");
            }
            return {id, {}, is_named ? list->names[number] : model_.label(id)};
        }
        truth_.name_files.insert(path_text(list->file));
        // Without the model's list, it may be a class that was never found.
        if (!model_.knows_classes && is_named && !model_.id_named(list->names[number]))
            return {static_cast<int>(model_.labels.size()) + number, {}, list->names[number]};
        try {
            const int matched = list->class_of(static_cast<std::size_t>(number), model_, id);
            return {matched, {}, model_.label(matched)};
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(error.what() +
                                     std::string(", or match the classes by number with --yolo-offset ") +
                                     std::to_string(offset_));
        }
    }

    bool has_labels() const {
        for (int id = 0; id < std::ssize(model_.labels); ++id) {
            if (model_.label(id) != std::to_string(id)) return true;
        }
        return false;
    }

    const StageInfo& model_;
    Truth& truth_;
    bool by_name_, is_first_ = true;
    int offset_;
    std::map<std::pair<const ClassNames*, int>, TrueBox> matches_;
};

std::vector<TrueBox> read_label_file(const fs::path& file, const ClassNames* names, ClassMatcher& matcher) {
    std::vector<TrueBox> boxes;
    const std::vector<std::string> lines = read_text_lines(file);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        try {
            std::vector<double> numbers = numbers_in(lines[i]);
            if (numbers.empty()) continue;
            if (names != nullptr && names->has_keypoints && numbers.size() > 5) numbers.resize(5);
            boxes.emplace_back(matcher.match(numbers[0], names)).shares = box_of(numbers);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(path_text(file) + ", line " + std::to_string(i + 1) + ": " + error.what());
        }
    }
    return boxes;
}

}  // namespace

void read_yolo(const RunResults& run, const Scoring& scoring, const TruthFlags& flags, Truth& truth) {
    NameFinder finder(truth.folder, flags.names);
    ClassMatcher matcher(run.judged, flags, truth);
    for (ImageTruth& image : truth.images) {
        if (image.file.empty()) continue;
        image.boxes = read_label_file(image.file, flags.yolo_offset ? nullptr : finder.for_file(image.file), matcher);
        for (const TrueBox& box : image.boxes) image.defective |= !scoring.is_good(box.label);
    }
}

}  // namespace sconce::cli
