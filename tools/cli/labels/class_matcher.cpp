#include "labels/class_matcher.hpp"

#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "console/numbers.hpp"
#include "console/wording.hpp"
#include "files/paths.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {

ClassMatcher::ClassMatcher(const JudgedModel& model, const Scoring& scoring, const TruthFlags& flags, Truth& truth)
    : model_(model),
      scoring_(scoring),
      truth_(truth),
      compares_(model.makes_boxes() || model.task == "segment"),
      has_one_kind_(model.task == "segment" && model.labels.size() <= 2),
      tells_offset_(!flags.yolo_offset && model.makes_boxes()),
      offset_(flags.yolo_offset.value_or((model.makes_masks() && model.has_background && model.background == 0) ||
                                                 is_background_name(model.label(0))
                                             ? 1
                                             : 0)) {
    const std::string& text = flags.map_classes;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find(',', start), text.size());
        const std::string entry = text.substr(start, end - start);
        const std::size_t equals = entry.rfind('=');
        const std::string label(trim(entry.substr(equals + 1)));
        const std::optional<std::uint16_t> id = parse_number<std::uint16_t>(label);
        const bool is_known = !compares_ || folded(label) == "ignore" || model.id_named(label) ||
                              (id && (!model.knows_classes || *id < model.labels.size()));
        if (equals == std::string::npos || !is_known) {
            throw std::runtime_error(
                "--map-classes has \"" + entry +
                "\", but each entry must be CLASS=LABEL or CLASS=ignore, and the model's labels are " +
                listed(model.labels));
        }
        renamed_[folded(entry.substr(0, equals))] = label;
    }
}

bool ClassMatcher::has_labels() const {
    for (int id = 0; id < std::ssize(model_.labels); ++id) {
        if (model_.label(id) != std::to_string(id)) return true;
    }
    return false;
}

TrueClass ClassMatcher::named(const std::string& name, const fs::path& file) {
    const auto known = by_name_.find(name);
    return known != by_name_.end() ? known->second
                                   : by_name_.emplace(name, find(std::string(trim(name)), file)).first->second;
}

TrueClass ClassMatcher::find(const std::string& given, const fs::path& file) {
    const auto other = renamed_.find(folded(given));
    const bool is_renamed = other != renamed_.end();
    const std::string& name = is_renamed ? other->second : given;
    if (name == "__ignore__" || (is_renamed && folded(name) == "ignore")) return {ignored_class, given};
    if (!compares_) return {scoring_.is_good(name) || is_background_name(name) ? 0 : 1, name};

    std::optional<int> id = model_.id_named(name);
    if (!id && (is_renamed || !has_labels())) id = parse_number<std::uint16_t>(name);
    if (id) {
        met_a_label_ |= !is_renamed && *id != model_.background;
        return {*id, model_.label(*id)};
    }
    if (is_background_name(name)) return {model_.makes_masks() ? model_.background : ignored_class, name};
    // Without the model's list, it may be a class that was never found.
    if (!model_.knows_classes && has_labels()) return {static_cast<int>(model_.labels.size() + by_name_.size()), name};
    if (lacking_.empty()) first_lacking_in_ = path_text(file);
    lacking_.push_back('"' + name + '"');
    return {1 - model_.background, name};
}

TrueClass ClassMatcher::numbered(double number, const ClassNames* list, const fs::path& file) {
    if (number < 0 || number >= UINT16_MAX || number != std::floor(number))
        throw std::runtime_error("the class is " + shortest(number) + ", but must be a whole number from 0");
    const std::pair key(list, static_cast<int>(number));
    const auto known = by_number_.find(key);
    return known != by_number_.end() ? known->second
                                     : by_number_.emplace(key, find(key.second, list, file)).first->second;
}

TrueClass ClassMatcher::find(int number, const ClassNames* list, const fs::path& file) {
    const bool is_named = list != nullptr && number < std::ssize(list->names) && !list->names[number].empty();
    const std::string name = is_named ? list->names[number] : "class " + std::to_string(number);
    const int id = number + offset_;
    if (renamed_.contains(std::to_string(number))) return named(std::to_string(number), file);
    if (!compares_ || renamed_.contains(folded(name))) return named(name, file);
    if (has_one_kind_ && (is_named || id >= std::ssize(model_.labels))) return named(name, file);
    if (!is_named && model_.knows_classes && id >= std::ssize(model_.labels)) {
        throw std::runtime_error(cat("the class is ", number, ", but the model's are 0 to ",
                                     std::ssize(model_.labels) - 1 - offset_, ". To leave it out, give --map-classes ",
                                     number, "=ignore"));
    }
    if (list == nullptr || !has_labels()) {
        if (offset_ > 0 && std::exchange(tells_offset_, false)) {
            truth_.notes.push_back("YOLO's class 0 is taken as " + model_.label(1) +
                                   ", since the model's is the background. See --yolo-offset.");
        }
        return {id, is_named ? name : model_.label(id)};
    }
    truth_.name_files.insert(path_text(list->file));
    if (!model_.knows_classes && is_named) return named(name, file);
    try {
        const int matched = list->class_of(static_cast<std::size_t>(number), model_, id);
        return {matched, model_.label(matched)};
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(
            cat(error.what(), ", or --map-classes CLASS=LABEL, or match the classes by number with --yolo-offset ",
                offset_));
    }
}

void ClassMatcher::finish() {
    if (lacking_.empty()) return;
    if (has_one_kind_ && !met_a_label_) {
        return truth_.notes.push_back(cat("Taken as the model's only class, ", model_.label(1 - model_.background),
                                          ": the labels' ", join(lacking_), '.'));
    }
    throw std::runtime_error(
        cat("the model lacks ", lacking_.size() == 1 ? "the class " : "the classes ", join(lacking_), ", first met in ",
            first_lacking_in_, ". ",
            has_labels() ? "Its labels are " + listed(model_.labels) : "It has no labels, only ids",
            ". Give --map-classes CLASS=LABEL, or CLASS=ignore to leave one out"));
}

}  // namespace sconce::cli
