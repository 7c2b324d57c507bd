#include "labels/class_folders.hpp"

#include <map>

#include "base/text.hpp"
#include "console/wording.hpp"
#include "files/paths.hpp"

namespace sconce::cli {
namespace {

/// The classes may be more than the model has.
void settle_classes(const RunResults& run, const Scoring& scoring, Truth& truth) {
    const JudgedModel& model = run.judged;
    std::vector<std::string>& labels = truth.classes.labels;
    for (int id = 0; id < std::ssize(model.labels); ++id) labels.push_back(model.label(id));
    const bool labels_are_ids = !model.labels.empty() && model.labels.back() == std::to_string(labels.size() - 1);
    // A single sigmoid says yes or no.
    if (labels.size() == 1 && model.knows_classes) labels.emplace_back(scoring.has_good_label() ? "defective" : "good");
    const auto is_good = [&](int id) { return scoring.is_good(labels[id]) || labels[id] == "good"; };
    const bool two_sides = labels.size() == 2 && model.knows_classes && is_good(0) != is_good(1);

    std::map<std::string, int> places;
    for (int id = 0; id < std::ssize(labels); ++id) places.emplace(labels[id], id);
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        ImageTruth& image = truth.images[i];
        if (!image.id && two_sides) image.id = is_good(0) == image.defective ? 1 : 0;
        if (!image.id && places.contains(image.folder)) image.id = places[image.folder];
        if (image.id) continue;
        // Without the model's list, a folder may be a class that was never among the best.
        const bool is_number = image.folder.find_first_not_of("0123456789") == std::string::npos;
        if (model.knows_classes ? image.defective : labels_are_ids && !is_number) {
            throw std::runtime_error(run.rows[i].name + " is in the folder \"" + image.folder +
                                     "\", but the model's labels are " + listed(labels) +
                                     ". Name each class's folder as its label");
        }
        image.id = places[image.folder] = static_cast<int>(labels.size());
        labels.push_back(image.folder);
    }
}

}  // namespace

/// The outermost folder that is a label or the name of good parts, or else the outermost of all.
void read_folder_names(const RunResults& run, const Scoring& scoring, Truth& truth) {
    std::map<std::string, int> ids;
    for (int id = 0; id < std::ssize(run.judged.labels); ++id) ids.emplace(run.judged.label(id), id);
    for (int id = 0; id < std::ssize(run.judged.labels); ++id) ids.emplace(lower_case(run.judged.label(id)), id);
    for (const Row& row : run.rows) {
        fs::path folders = to_path(row.source).parent_path().relative_path();
        if (folders.empty())
            folders = (run.working_directory / to_path(row.file)).lexically_normal().parent_path().filename();
        ImageTruth& image = truth.images.emplace_back();
        for (const fs::path& part : folders) {
            const std::string name = path_text(part);
            const auto found = ids.contains(name) ? ids.find(name) : ids.find(lower_case(name));
            if (found != ids.end()) image.id = found->second;
            const bool known = image.id || scoring.is_good(name);
            if (known || image.folder.empty()) image.folder = name;
            if (known) break;
        }
    }
}

void read_class_folders(const RunResults& run, const Scoring& scoring, Truth& truth) {
    std::set<std::string> folders;
    for (ImageTruth& image : truth.images) {
        image.defective = !scoring.is_good(image.folder);
        folders.insert(image.folder);
    }
    if (run.task != "classify" && std::ranges::all_of(truth.images, &ImageTruth::defective)) {
        throw std::runtime_error(
            "there is no truth to compare with: no folder of good parts is among " +
            listed({folders.begin(), folders.end()}) +
            ". Name it with --good NAME, or give the labels with --masks, --yolo, --coco, --voc or --labelme");
    }
    const auto is_loose = [](const Row& row) { return row.name.find('/') == std::string::npos; };
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        const ImageTruth& image = truth.images[i];
        if (is_loose(run.rows[i]) && folders.size() > 1 && image.defective && !image.id) {
            throw std::runtime_error(run.rows[i].name +
                                     " lies beside the class folders, so it has no truth. Move it into one of them");
        }
    }
    if (run.task == "classify") settle_classes(run, scoring, truth);
}

}  // namespace sconce::cli
