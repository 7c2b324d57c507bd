#include "labels/truth.hpp"

#include <functional>
#include <map>
#include <set>

#include "base/text.hpp"
#include "console/wording.hpp"
#include "files/paths.hpp"
#include "inputs/image_files.hpp"
#include "labels/class_names.hpp"

namespace sconce::cli {
namespace {

using Kind = Truth::Kind;

/// The outermost folder that is a label or the name of good parts, or else the outermost of all.
void read_folder_names(const RunResults& run, const Scoring& scoring, Truth& truth) {
    std::map<std::string, int> ids;
    for (int id = 0; id < std::ssize(run.judged.labels); ++id) ids.emplace(run.judged.label(id), id);
    for (int id = 0; id < std::ssize(run.judged.labels); ++id) ids.emplace(lower_case(run.judged.label(id)), id);
    for (const Row& row : run.rows) {
        fs::path folders = to_path(row.name).parent_path().relative_path();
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

/// Looks where the usual layouts keep the truth: in a folder that stands in place of "images", or MVTec's "test".
void choose_source(const RunResults& run, const TruthFlags& flags, const std::string& moved_to, Truth& truth) {
    if (!flags.masks.empty() || !flags.yolo.empty()) {
        truth.kind = flags.yolo.empty() ? Kind::masks : Kind::yolo;
        truth.folder = to_path(flags.masks + flags.yolo);
        return;
    }
    const auto has = [&](const auto& test) { return test(run.judged) || std::ranges::any_of(run.stages, test); };
    const bool makes_masks = has(std::mem_fn(&StageInfo::makes_masks));
    const bool makes_boxes = has([](const StageInfo& stage) { return stage.task == "detect"; });
    const auto row = std::ranges::find_if(run.rows, &Row::ran);
    fs::path root = row == run.rows.end() ? fs::path() : run.locate(*row, moved_to);
    if (root.empty()) return;
    root = fs::absolute(root).lexically_normal();
    for ([[maybe_unused]] const fs::path& part : to_path(row->name)) root = root.parent_path();

    std::error_code ignored;
    for (fs::path above = root; above.has_relative_path(); above = above.parent_path()) {
        for (const auto& [images, twin, kind] : {std::tuple("images", "masks", Kind::masks),
                                                 {"test", "ground_truth", Kind::masks},
                                                 {"images", "labels", Kind::yolo}}) {
            const fs::path folder = (above.parent_path() / twin / root.lexically_relative(above)).lexically_normal();
            const bool suits = kind == Kind::masks ? makes_masks : makes_boxes;
            if (!suits || above.filename() != images || !fs::is_directory(folder, ignored)) continue;
            truth.kind = kind;
            truth.folder = fs::proximate(folder.has_filename() ? folder : folder.parent_path());
            return;
        }
    }
}

/// By their path under the folder, without its ending.
std::map<std::string, fs::path> list_files(const Truth& truth) {
    // These cannot be read. Each gives an error, where passing over it would make its part a good one.
    static const std::set<std::string> other_masks{".gif", ".npy", ".npz", ".nii", ".nrrd", ".mat"};
    std::map<std::string, fs::path> files;
    for (const auto& entry :
         fs::recursive_directory_iterator(truth.folder, fs::directory_options::follow_directory_symlink)) {
        const std::string name = path_text(entry.path().filename());
        const std::string ending = lower_case(path_text(entry.path().extension()));
        const bool wanted = truth.kind == Kind::yolo ? ending == ".txt" && !is_a_name_list(entry.path())
                                                     : is_an_image(entry.path()) || other_masks.contains(ending);
        if (!wanted || name.starts_with("._") || entry.is_directory()) continue;
        const auto [place, is_new] =
            files.emplace(path_text(entry.path().lexically_relative(truth.folder).replace_extension()), entry.path());
        if (!is_new) {
            throw std::runtime_error(
                "both " + path_text(place->second) + " and " + path_text(entry.path()) +
                " could be an image's truth. Keep the truth in a folder of its own, one file for each image");
        }
    }
    return files;
}

void pair_files(const RunResults& run, const Scoring& scoring, Truth& truth) {
    const std::string noun = truth.kind == Kind::yolo ? "label file" : "mask";
    const std::map<std::string, fs::path> files = list_files(truth);
    std::map<std::string, std::string> owners;
    const auto claim = [&](const fs::path& name, const Row& row) -> fs::path {
        const std::string stem = path_text(fs::path(name).replace_extension());
        for (const std::string& key : {path_text(name), stem, stem + "_mask"}) {
            if (!files.contains(key)) continue;
            if (const auto [owner, is_new] = owners.emplace(key, row.name); !is_new) {
                throw std::runtime_error(path_text(files.at(key)) + " could be the truth of both " + owner->second +
                                         " and " + row.name + ". Give it the folder and the whole name of its image");
            }
            return files.at(key);
        }
        return {};
    };
    for (const bool flat : {false, true}) {
        if (!owners.empty()) break;
        for (std::size_t i = 0; i < run.rows.size(); ++i) {
            const fs::path name = to_path(run.rows[i].name);
            truth.images[i].file = claim(flat ? name.filename() : name, run.rows[i]);
        }
    }
    if (owners.empty()) {
        throw std::runtime_error(path_text(truth.folder) + " has no " + noun +
                                 " that is named as an image is. That of " + run.rows[0].name + " would be " +
                                 path_text((truth.folder / to_path(run.rows[0].name))
                                               .replace_extension(truth.kind == Kind::yolo ? ".txt" : ".png")));
    }
    for (const auto& [key, file] : files) {
        if (!owners.contains(key)) truth.unmatched.push_back(path_text(file));
    }
    if (!truth.unmatched.empty())
        truth.notes.push_back("There is no result for " + counted(truth.unmatched.size(), noun) + ": " +
                              listed(truth.unmatched) + '.');

    // A lost file would turn a defective part into a good one. Where folders tell them apart, that can be seen.
    const bool sorted =
        std::ranges::any_of(truth.images, [&](const ImageTruth& image) { return scoring.is_good(image.folder); });
    for (std::size_t i = 0; sorted && i < run.rows.size(); ++i) {
        if (truth.images[i].file.empty() && !scoring.is_good(truth.images[i].folder)) {
            throw std::runtime_error(run.rows[i].name + " is not among the good parts, but has no " + noun + " in " +
                                     path_text(truth.folder) + ". Add one, which is empty if the part is good");
        }
    }
    if (!sorted && owners.size() < run.rows.size()) {
        truth.notes.push_back("Counted as good for want of a " + noun + ": " +
                              counted(run.rows.size() - owners.size(), "image") + '.');
    }
}

}  // namespace

void check_folders(const TruthFlags& flags) {
    std::error_code ignored;
    const std::string folder = flags.masks + flags.yolo;
    if (!folder.empty() && !fs::is_directory(to_path(folder), ignored))
        throw std::runtime_error((flags.yolo.empty() ? "--masks is " : "--yolo is ") + folder +
                                 ", which is not a folder");
}

Truth find_truth(const RunResults& run, const TruthFlags& flags, const std::string& moved_to) {
    Truth truth{.ignore_id = flags.ignore_id};
    choose_source(run, flags, moved_to, truth);
    const auto refuse_if = [](bool is_idle, const std::string& flag, const std::string& wanted) {
        if (is_idle) throw std::runtime_error(flag + " has no effect, since the truth is not " + wanted);
    };
    refuse_if(truth.kind != Kind::masks && (flags.ignore_id || !flags.mask_values.empty()),
              flags.ignore_id ? "--ignore-id" : "--mask-values", "masks. Give --masks DIR");
    refuse_if(truth.kind != Kind::yolo && flags.yolo_offset, "--yolo-offset", "YOLO labels. Give --yolo DIR");
    refuse_if(truth.kind == Kind::folders && !flags.names.empty(), "--names",
              "masks or labels. Give --masks or --yolo");
    return truth;
}

void read_truth(const RunResults& run, const Scoring& scoring, const TruthFlags& flags, Truth& truth) {
    read_folder_names(run, scoring, truth);
    if (truth.kind != Kind::folders) pair_files(run, scoring, truth);
    if (truth.kind == Kind::yolo) read_yolo(run, scoring, flags, truth);
    if (truth.kind != Kind::folders) return;

    std::set<std::string> folders;
    for (ImageTruth& image : truth.images) {
        image.defective = !scoring.is_good(image.folder);
        folders.insert(image.folder);
    }
    if (run.task != "classify" && std::ranges::all_of(truth.images, &ImageTruth::defective)) {
        throw std::runtime_error("there is no truth to compare with: no folder of good parts is among " +
                                 listed({folders.begin(), folders.end()}) +
                                 ". Name it with --good NAME, or give --masks DIR or --yolo DIR");
    }
    const auto is_loose = [](const Row& row) { return row.name.find('/') == std::string::npos; };
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        const ImageTruth& image = truth.images[i];
        if (is_loose(run.rows[i]) && folders.size() > 1 && image.defective && !image.id) {
            throw std::runtime_error(run.rows[i].name +
                                     " lies beside the class folders, so it has no truth. Move it into one of them");
        }
    }
}

}  // namespace sconce::cli
