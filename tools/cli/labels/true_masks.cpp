#include "labels/true_masks.hpp"

#include <set>

#include "console/parallel.hpp"
#include "console/wording.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"
#include "labels/class_names.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {
namespace {

constexpr MaskValue any_value = 2 * first_colour;

/// The names of a mask's ids. A list that has no background starts at 1.
std::optional<ClassNames> with_background(const ClassNames* found, const JudgedModel& classes) {
    if (found == nullptr) return std::nullopt;
    ClassNames list = *found;
    const auto is_background = [&](const std::string& name) {
        return is_background_name(name) || classes.id_named(name) == classes.background;
    };
    if (std::ranges::none_of(list.names, is_background)) list.names.insert(list.names.begin(), "background");
    return list;
}

/// The masks are sound, but do not say which of the model's classes they show.
class UnknownClasses : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class MaskInterpreter {
public:
    MaskInterpreter(const JudgedModel& classes, const TruthFlags& flags, Truth& truth)
        : classes_(classes),
          truth_(truth),
          has_one_kind_(classes.labels.size() <= 2),
          surveys_(truth.images.size()),
          names_(truth.images.size()) {
        NameFinder finder(truth.path, flags.names);
        for (std::size_t i = 0; i < names_.size(); ++i) {
            if (truth.images[i].file.empty()) continue;
            rows_.push_back(i);
            if (classes.task == "segment" && classes.knows_classes) names_[i] = finder.for_file(truth.images[i].file);
            if (!lists_.contains(names_[i])) lists_[names_[i]] = with_background(names_[i], classes);
        }
        for_each_index(rows_.size(), [&](std::size_t i) {
            surveys_[rows_[i]] = survey_mask(truth.images[rows_[i]].file, truth.images[rows_[i]].page,
                                             id_count(rows_[i]), truth.ignore_value);
        });
        for (const std::size_t row : rows_) levels_.insert(surveys_[row].values.begin(), surveys_[row].values.end());
        levels_.erase(0);
    }

    void settle() {
        const bool by_level = has_a_level_for_each_class();
        const bool by_colour = has_voc_colours();
        const bool all_hold_ids = std::ranges::all_of(rows_, [&](std::size_t row) { return holds_ids(row); });
        for (const std::size_t row : rows_) {
            const MaskSurvey& survey = surveys_[row];
            MaskValues& values = truth_.images[row].values;
            values.are_indexes = survey.are_indexes;
            if (by_level) {
                values.ranges = {{0, 0, classes_.background}};
                for (const MaskValue level : levels_)
                    values.ranges.push_back({level, level, id_at(row, values.ranges.size())});
            } else if (by_colour) {
                for (std::size_t id = 0; id < id_count(row); ++id) {
                    if (id == 0 || levels_.contains(voc_colour(id)))
                        values.ranges.push_back({voc_colour(id), voc_colour(id), id_at(row, id)});
                }
            } else if (holds_ids(row) && (all_hold_ids || survey.highest() > 0) && !is_ones_in_a_class_folder(row)) {
                for (const MaskValue id : survey.values) values.ranges.push_back({id, id, id_at(row, id)});
            } else {
                values.ranges = {{0, survey.cut - 1, classes_.background}, {survey.cut, any_value, the_defect_of(row)}};
                dim_pixels_ += survey.dim_pixels;
                if (survey.dim_pixels > 0) dim_files_.push_back(path_text(truth_.images[row].file));
            }
        }
        if (by_level) note_levels();
        if (by_colour)
            truth_.notes.emplace_back(
                "The masks' colours are read as Pascal VOC's: #800000 is class 1, #008000 is class 2, and so on. If "
                "that is wrong, give --mask-values.");
        if (dim_pixels_ > 0) {
            truth_.notes.push_back(
                "Read as background, since they are a dim edge, ground or noise: " + counted(dim_pixels_, "pixel") +
                " that are not black, in " + counted(dim_files_.size(), "mask") + " such as " + dim_files_[0] +
                ". To count them, give --mask-values 1-255=LABEL.");
        }
    }

private:
    const std::optional<ClassNames>& list_of(std::size_t row) const { return lists_.at(names_[row]); }

    /// Without labels, low values are taken for ids.
    std::size_t id_count(std::size_t row) const {
        if (!classes_.knows_classes) return 128;
        return std::max(classes_.labels.size(), list_of(row) ? list_of(row)->names.size() : 0);
    }

    bool holds_ids(std::size_t row) const { return surveys_[row].highest() < id_count(row); }

    std::optional<int> class_of_folder(std::size_t row) const {
        const std::optional<int>& id = truth_.images[row].id;
        return id == classes_.background ? std::nullopt : id;
    }

    bool is_ones_in_a_class_folder(std::size_t row) const {
        return !has_one_kind_ && !list_of(row) && levels_ == std::set<MaskValue>{1} && class_of_folder(row);
    }

    /// The model's class for the class that the masks count at that place.
    int id_at(std::size_t row, std::size_t place) {
        const std::optional<ClassNames>& list = list_of(row);
        if (!list) return static_cast<int>(place);
        truth_.name_files.insert(path_text(list->file));
        if (place < list->names.size()) {
            const std::string& name = list->names[place];
            if (!classes_.id_named(name) && is_background_name(name)) return classes_.background;
            if (!classes_.id_named(name) && has_one_kind_) return 1 - classes_.background;
        }
        try {
            return list->class_of(place, classes_, static_cast<int>(place));
        } catch (const std::runtime_error& error) {
            throw UnknownClasses(path_text(truth_.images[row].file) + ": " + error.what() + ", or give --mask-values");
        }
    }

    bool has_voc_colours() const {
        std::set<MaskValue> colours;
        for (std::size_t id = 1; id < id_count(rows_[0]); ++id) colours.insert(voc_colour(id));
        return !has_one_kind_ && !levels_.empty() && *levels_.rbegin() >= first_colour &&
               std::ranges::includes(colours, levels_);
    }

    bool has_a_level_for_each_class() const {
        const std::size_t count = list_of(rows_[0]) ? list_of(rows_[0])->names.size() : classes_.labels.size();
        if (has_one_kind_ || !classes_.knows_classes || classes_.background != 0 || lists_.size() > 1) return false;
        if (levels_.size() + 1 != count || count < 3) return false;
        if (*levels_.begin() < std::max<std::size_t>(count, 8) || *levels_.rbegin() >= first_colour) return false;
        const auto is_named_by_its_folder = [&](std::size_t row) {
            const std::vector<MaskValue>& values = surveys_[row].values;
            return values.back() == 0 || (class_of_folder(row) && values.size() - (values[0] == 0 ? 1 : 0) == 1);
        };
        // One file must show that the lowest level is not just a soft edge.
        const auto shows_the_lowest = [&](std::size_t row) {
            return surveys_[row].cut <= *levels_.begin() &&
                   std::ranges::count(surveys_[row].values, *levels_.begin()) > 0;
        };
        return !std::ranges::all_of(rows_, is_named_by_its_folder) && std::ranges::any_of(rows_, shows_the_lowest);
    }

    int the_defect_of(std::size_t row) const {
        const MaskSurvey& survey = surveys_[row];
        const auto drawn = std::ranges::count_if(survey.values, [&](MaskValue value) { return value >= survey.cut; });
        if (drawn == 0) return classes_.background;
        if (!survey.may_mark_ignored && has_one_kind_) return 1 - classes_.background;
        if (!survey.may_mark_ignored && class_of_folder(row) && (drawn == 1 || !survey.has_flat_levels))
            return *class_of_folder(row);
        throw UnknownClasses(path_text(truth_.images[row].file) +
                             (survey.highest() >= first_colour ? " has colours, such as " : " has the value ") +
                             text_of(survey.highest()) + ", but the model's class ids are 0 to " +
                             std::to_string(id_count(row) - 1) + ". Give each value its class, as in --mask-values \"" +
                             text_of(survey.highest()) + '=' +
                             classes_.label(std::max(static_cast<int>(classes_.labels.size()) - 1, 1)) +
                             "\", leave a value out with --ignore-id, or keep each image with a black and white mask "
                             "in a folder that is "
                             "named as its label");
    }

    void note_levels() {
        truth_.guessed_levels = truth_.images[rows_[0]].values.ranges;
        std::string text;
        for (const MaskRange& range : truth_.guessed_levels)
            text += (text.empty() ? "" : ", ") + text_of(range.low) + " is " + classes_.label(range.id);
        truth_.notes.push_back("The masks have one grey level for each class, taken in order: " + text +
                               ". If that is wrong, give --mask-values.");
    }

    const JudgedModel& classes_;
    Truth& truth_;
    const bool has_one_kind_;        ///< Of defect.
    std::vector<std::size_t> rows_;  ///< Those that have a mask.
    std::vector<MaskSurvey> surveys_;
    std::vector<const ClassNames*> names_;  ///< Only as keys.
    std::map<const ClassNames*, std::optional<ClassNames>> lists_;
    std::set<MaskValue> levels_;  ///< Of all the masks, but for black.
    std::uint64_t dim_pixels_ = 0;
    std::vector<std::string> dim_files_;
};

void settle_mask_values(const JudgedModel& classes, const TruthFlags& flags, Truth& truth) {
    truth.classes = classes;
    if (!flags.mask_values.empty()) truth.given_values = parse_mask_values(flags.mask_values, classes);
    for (const fs::path& folder : {truth.path, truth.path / ".."}) {
        const fs::path file = folder / "labelmap.txt";
        if (std::error_code ignored; truth.given_values || !flags.names.empty() || !fs::is_regular_file(file, ignored))
            continue;
        if (read_text_file(file).find("::") == std::string::npos) continue;  // a plain list of that name
        truth.given_values = read_label_map(file, classes);
        truth.name_files.insert(path_text(fs::proximate(file)));
    }
    if (!truth.given_values) MaskInterpreter(classes, flags, truth).settle();
}

}  // namespace

JudgedModel defect_or_not() { return {.labels = {"background", "defect"}, .knows_classes = true}; }

void read_masks(const RunResults& run, const TruthFlags& flags, Truth& truth) {
    try {
        settle_mask_values(run.judged.makes_masks() ? run.judged : defect_or_not(), flags, truth);
    } catch (const UnknownClasses& error) {
        // A pipeline's verdicts can still be judged.
        if (run.task != "pipeline" || !run.has_rules) throw;
        settle_mask_values(defect_or_not(), flags, truth);
        truth.why_no_classes = error.what();
    }
    if (!truth.given_values) return;
    for_each_index(truth.images.size(), [&](std::size_t row) {
        if (!truth.images[row].file.empty()) read_true_mask(run, truth, row);  // throws for a value that has no class
    });
}

void check_order_of_values(const Truth& truth, const PairCounts& pixels) {
    const JudgedModel& classes = truth.classes;
    std::uint64_t all = 0;
    for (const auto& entry : pixels) all += entry.second;
    const auto missed = pixels.find({0, classes.background});
    if (classes.background != 0 && !truth.given_values && truth.name_files.empty() && missed != pixels.end() &&
        missed->second > all / 2) {
        throw std::runtime_error(
            "most pixels of the masks are 0, which is " + classes.label(0) +
            ", where the model finds its background. Give each value its class, as in --mask-values \"0=" +
            classes.label(classes.background) + ",1=" + classes.label(0) + '"');
    }

    std::map<int, std::pair<std::uint64_t, int>> commonest;
    for (const auto& [ids, count] : pixels) {
        if (ids.first > 0 && ids.second > 0) commonest[ids.first] = std::max(commonest[ids.first], {count, ids.second});
    }
    std::set<int> found;
    std::vector<std::string> moved;
    for (const MaskRange& level : truth.guessed_levels) {
        if (!commonest.contains(level.id)) continue;
        const int id = commonest[level.id].second;
        if (!found.insert(id).second) return;  // the model just confuses them
        if (id != level.id) moved.push_back(text_of(level.low) + " as " + classes.label(id));
    }
    if (moved.size() < 2) return;
    throw std::runtime_error(
        "the masks have one grey level for each class, but their order is in doubt: the model finds " + listed(moved) +
        ". Give each level its class with --mask-values LEVEL=LABEL,...");
}

ClassMask read_true_mask(const RunResults& run, const Truth& truth, std::size_t row) {
    const ImageTruth& wanted = truth.images[row];
    const MaskValues& values = truth.given_values ? *truth.given_values : wanted.values;
    MaskImage image = decode_drawn_mask(wanted.file, wanted.page);
    if (!image.palette.empty() && truth.ignore_value >= first_colour) image.expand_palette();
    ClassMask mask{image.width, image.height};
    check_size(mask, wanted.file, run.rows[row]);

    const auto id_of = [&](MaskValue value) {
        return truth.ignore_value == value ? std::optional<int>(ignored_pixel) : values.id_of(value);
    };
    // Values that are given are those that one sees, if they can be.
    const auto is_given_by_colour = [&](MaskValue index) {
        return id_of(image.palette[index]) || values.lacking.contains(image.palette[index]);
    };
    if (!image.palette.empty() && (truth.given_values ? image.palette != std::vector<MaskValue>(image.palette.size()) &&
                                                            std::ranges::all_of(image.values, is_given_by_colour)
                                                      : !values.are_indexes))
        image.expand_palette();

    mask.ids.resize(image.values.size());
    std::optional<int> id;
    for (std::size_t i = 0; i < mask.ids.size(); ++i) {
        if (i == 0 || image.values[i] != image.values[i - 1]) id = id_of(image.values[i]);
        if (!id && values.lacking.contains(image.values[i])) {
            throw std::runtime_error(path_text(wanted.file) + " has the class \"" + values.lacking.at(image.values[i]) +
                                     "\", but the model's labels are " + listed(truth.classes.labels) +
                                     ". Give --mask-values, or leave it out with --ignore-id \"" +
                                     text_of(image.values[i]) + '"');
        }
        if (!id) {
            throw std::runtime_error(path_text(wanted.file) + " has the value " + text_of(image.values[i]) +
                                     ", which --mask-values gives no class. Add it, or leave it out with --ignore-id");
        }
        mask.ids[i] = static_cast<std::uint16_t>(*id);
    }
    return mask;
}

std::vector<bool> read_valid_area(const fs::path& file, const Row& row) {
    MaskImage image = decode_drawn_mask(file, row.frame);
    if (!image.palette.empty() && std::ranges::max(image.palette) > 0) image.expand_palette();
    check_size({image.width, image.height}, file, row);
    // Half of the brightest level cuts a soft edge, or JPEG's noise.
    const MaskValue top = std::ranges::max(image.values);
    if (top == 0)
        throw std::runtime_error(path_text(file) + " is all black, so nothing of " + row.name +
                                 " would be judged. A valid area is white");
    const MaskValue cut = top >= 128 && top < first_colour ? top / 2 + 1 : 1;
    std::vector<bool> is_valid(image.values.size());
    for (std::size_t i = 0; i < is_valid.size(); ++i) is_valid[i] = image.values[i] >= cut;
    return is_valid;
}

}  // namespace sconce::cli
