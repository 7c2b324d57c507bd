#include "labels/class_names.hpp"

#include <set>

#include "base/text.hpp"
#include "console/wording.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"
#include "labels/data_yaml.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {
namespace {

std::string name_of(const fs::path& path) { return lower_case(path_text(path.filename())); }

bool is_yaml(const fs::path& file) { return name_of(file).ends_with(".yaml") || name_of(file).ends_with(".yml"); }

bool is_a_split(const fs::path& folder) {
    static const std::set<std::string> splits{"train", "val", "valid", "validation", "test"};
    return splits.contains(name_of(folder));
}

fs::path whole_path(const fs::path& folder) { return (fs::absolute(folder) / "").lexically_normal().parent_path(); }

/// As in "0 scratch" or "0: scratch", on every line.
void remove_own_numbers(std::vector<std::string>& names) {
    std::vector<std::string> bare;
    for (const std::string& name : names) {
        const std::string number = std::to_string(bare.size());
        const std::size_t start = name.find_first_not_of(" \t:,;=", number.size());
        if (!name.starts_with(number) || start == number.size() || start == std::string::npos) return;
        bare.push_back(name.substr(start));
    }
    names = std::move(bare);
}

std::vector<std::string> names_in_lines(const std::vector<std::string>& lines) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string name(trim(lines[i]));
        if (name.empty() || (names.empty() && name == "__ignore__")) continue;  // LabelMe's class -1
        if (!names.empty() && trim(lines[i - 1]).empty())
            throw std::runtime_error("line " + std::to_string(i) +
                                     " is empty, so the numbers of the classes after it are in doubt");
        names.push_back(name);
    }
    remove_own_numbers(names);
    return names;
}

ClassNames read_names(const fs::path& file) {
    const std::string text = read_text_file(file);
    const fs::path shown = fs::proximate(file);
    try {
        ClassNames list = is_yaml(file) ? read_data_yaml(text) : ClassNames{{}, names_in_lines(read_text_lines(file))};
        list.file = shown;
        return list;
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(path_text(shown) + ": " + error.what() +
                                 ". Mend it, or give --names FILE with one name on each line");
    }
}

/// Some tools write the numbers themselves where they have no names.
bool says_nothing(const ClassNames& list) {
    for (std::size_t i = 0; i < list.names.size(); ++i) {
        if (list.names[i] != std::to_string(i)) return false;
    }
    return true;
}

/// Those with a usual name, or else any YAML file that has names. With `mention`, only YAML that holds that word.
std::vector<ClassNames> lists_in(const fs::path& folder, const std::string& mention) {
    constexpr std::uintmax_t largest = 4 << 20;
    std::set<fs::path> usual;
    std::set<fs::path> others;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        const fs::path& file = entry.path();
        if ((!is_yaml(file) && !is_a_name_list(file)) || name_of(file).starts_with('.')) continue;
        if (!entry.is_regular_file(error) || entry.file_size(error) > largest) continue;
        if (!mention.empty() && (!is_yaml(file) || read_file(file).find(mention) == std::string::npos)) continue;
        (is_a_name_list(file) ? usual : others).insert(file);
    }
    std::vector<ClassNames> lists;
    for (const std::set<fs::path>* files : {&usual, &others}) {
        for (const fs::path& file : *files) lists.push_back(read_names(file));
        std::erase_if(lists, [](const ClassNames& list) { return list.names.empty(); });
        if (!lists.empty()) break;
    }
    return lists;
}

/// labelImg adds names at the end of its list, so one list may be the start of another.
void merge_lists(std::optional<ClassNames>& known, const ClassNames& other) {
    if (!known) known = other;
    if (says_nothing(other)) return;
    for (std::size_t i = 0; !says_nothing(*known) && i < std::min(known->names.size(), other.names.size()); ++i) {
        if (folded(known->names[i]) == folded(other.names[i])) continue;
        throw std::runtime_error("class " + std::to_string(i) + " is \"" + known->names[i] + "\" in " +
                                 path_text(known->file) + ", but \"" + other.names[i] + "\" in " +
                                 path_text(other.file) + ". Give the one that the truth was made with as --names FILE");
    }
    if (other.has_keypoints) {
        known->has_keypoints = true;
        known->keypoint_numbers = other.keypoint_numbers;
        known->sigmas = other.sigmas;
    }
    if (other.names.size() <= known->names.size() && !says_nothing(*known)) return;
    known->file = other.file;
    known->names = other.names;
}

}  // namespace

int ClassNames::class_of(std::size_t number, const JudgedModel& model, int by_number) const {
    const auto agrees = [&](std::size_t place) {
        return folded(names[place]) ==
               folded(model.label(by_number + static_cast<int>(place) - static_cast<int>(number)));
    };
    if (number >= names.size() || names[number].empty()) {
        // A list that is the start of the model's own says that the two count alike.
        bool counts_alike = by_number < std::ssize(model.labels);
        for (std::size_t place = 0; place < names.size() && counts_alike; ++place) counts_alike = agrees(place);
        if (counts_alike) return by_number;
        throw std::runtime_error("the class is " + std::to_string(number) + ", which has no name in " +
                                 path_text(file) + ". Add its name there");
    }
    if (const std::optional<int> id = model.id_named(names[number])) return *id;
    if (agrees(number)) return by_number;  // the model has that label twice
    throw std::runtime_error("class " + std::to_string(number) + " is \"" + names[number] + "\" in " + path_text(file) +
                             ", but the model's labels are " + listed(model.labels) +
                             ". Give --names FILE with the model's label for each class");
}

bool is_a_name_list(const fs::path& file) {
    static const std::set<std::string> usual{"classes.txt", "class_names.txt", "_darknet.labels", "data.yaml",
                                             "data.yml",    "dataset.yaml",    "dataset.yml"};
    return usual.contains(name_of(file)) || name_of(file).ends_with(".names");
}

NameFinder::NameFinder(const fs::path& truth_folder, const std::string& given) {
    if (!given.empty()) given_ = read_names(to_path(given));
    if (given_ && given_->names.empty()) throw std::runtime_error("--names is " + given + ", which has no class names");
    fs::path top = whole_path(truth_folder);
    if (is_a_split(top)) top = top.parent_path();
    for (fs::path above = top; above.has_relative_path(); above = above.parent_path()) {
        if (name_of(above) != "labels" && name_of(above) != "masks") continue;
        top = above;
        break;
    }
    data_set_ = top.parent_path();
}

std::optional<ClassNames> NameFinder::search(const fs::path& folder) const {
    std::optional<ClassNames> known;
    for (fs::path above = whole_path(folder);; above = above.parent_path()) {
        for (const ClassNames& list : lists_in(above, "")) merge_lists(known, list);
        if (above == data_set_ || !above.has_relative_path()) break;
    }
    // Roboflow has train/labels under its list. Any other list up there is this data set's only if it says so.
    if (const bool is_split = is_a_split(data_set_); (is_split || !known) && data_set_.has_relative_path()) {
        for (const ClassNames& list :
             lists_in(data_set_.parent_path(), is_split ? "" : path_text(data_set_.filename())))
            merge_lists(known, list);
    }
    return known && says_nothing(*known) && !known->has_keypoints ? std::nullopt : known;
}

const ClassNames* NameFinder::for_file(const fs::path& file) {
    if (given_) return &*given_;
    const auto [place, is_new] = by_folder_.try_emplace(file.parent_path());
    if (!is_new) return place->second;
    if (const std::optional<ClassNames> found = search(file.parent_path()))
        place->second = &by_file_.try_emplace(found->file, *found).first->second;
    return place->second;
}

}  // namespace sconce::cli
