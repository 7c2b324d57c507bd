#include "labels/truth.hpp"

#include <map>

#include "base/text.hpp"
#include "console/wording.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "inputs/companion_files.hpp"
#include "inputs/image_files.hpp"
#include "labels/class_folders.hpp"
#include "labels/formats.hpp"
#include "labels/true_masks.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {
namespace {

using NamePairs = std::vector<std::optional<NamePair>>;

CompanionFiles mask_files(const std::string& path, const std::string& pattern, const std::string& images) {
    return {path,
            NamePattern::parse("--label-names", pattern),
            {"_mask", "_gt", "_label", "_seg", "_segmentation"},
            {images}};
}

bool is_a_mask(const fs::path& file) {
    // These cannot be read. Each gives an error, where passing over it would make its part a good one.
    static const std::set<std::string> others{".npy", ".npz", ".nii", ".nrrd", ".mat"};
    return is_an_image(file) || others.contains(lower_case(path_text(file.extension())));
}

std::vector<ImageName> names_of(const RunResults& run) {
    std::vector<ImageName> names;
    names.reserve(run.rows.size());
    for (const Row& row : run.rows) names.push_back({row.source, row.frame});
    return names;
}

/// Gives each image its file, and returns the places of those in the index.
NamePairs pair_files(const RunResults& run, NameIndex& index, const std::string& root, bool is_sorted, Truth& truth) {
    const TruthFormat& format = format_of(truth.kind);
    const auto path_of = [&](std::size_t place) {
        return truth.kind == LabelKind::coco ? index.files()[place]
                                             : path_text(truth.path / to_path(index.files()[place]));
    };
    // In another folder, a good part's name is more likely that of another part.
    NamePairs pairs = index.pair(names_of(run), root, !is_sorted || truth.kind == LabelKind::coco);
    std::map<std::size_t, const Row*> owners;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        const Row& row = run.rows[i];
        if (!pairs[i]) continue;
        const std::string file = path_of(pairs[i]->index);
        if (const Row* owner = owners.emplace(pairs[i]->index, &row).first->second; owner->source != row.source)
            throw std::runtime_error(file + " could be the truth of both " + owner->name + " and " + row.name +
                                     ". Give it the folder and the whole name of its image");
        if (row.frame.count > 1 && !pairs[i]->is_for_frame) {
            if (truth.kind != LabelKind::masks || count_frames(to_path(file)) != row.frame.count) {
                throw std::runtime_error(cat(row.source, " has ", row.frame.count, " frames, and ", file,
                                             " is not for as many. Give each frame its own, named as ",
                                             stem_of(row.source), "#0",
                                             truth.kind == LabelKind::masks ? ", or a TIFF with a page for each" : ""));
            }
            truth.images[i].page = row.frame;
        }
        truth.images[i].file = truth.kind == LabelKind::coco ? truth.path : to_path(file);
        if (index.has_inferred_pattern() && owners.size() == 1 && row.frame.index == 0)
            truth.notes.push_back(cat("Paired by the part that their names share, as ", file, " is with ", row.name,
                                      ". If that is wrong, give --label-names."));
    }
    if (owners.empty()) {
        throw std::runtime_error(cat(path_text(truth.path), " has no ", format.noun,
                                     " that is named as an image is. The first image is ", run.rows[0].name,
                                     index.files().empty()
                                         ? ", and it has none at all"
                                         : ", and its first is " + index.files()[0] +
                                               ". Say how they are named, as in --label-names \"*_test=*_manual1\""));
    }
    for (std::size_t i = 0; i < index.files().size(); ++i) {
        if (!owners.contains(i)) truth.unmatched.push_back(path_of(i));
    }
    return pairs;
}

/// A lost file would turn a defective part into a good one. Where folders tell them apart, that can be seen.
void note_unpaired(const RunResults& run, const Scoring& scoring, const std::string& policy, bool is_sorted,
                   Truth& truth) {
    const std::string noun = format_of(truth.kind).noun;
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        if (!truth.images[i].file.empty() || scoring.is_good(truth.images[i].folder)) continue;
        if (is_sorted && policy.empty()) {
            throw std::runtime_error(run.rows[i].name + " is not among the good parts, but has no " + noun + " in " +
                                     path_text(truth.path) +
                                     ". Add one, which is empty if the part is good, or give --unlabelled skip");
        }
        truth.unlabelled.push_back(run.rows[i].name);
    }
    if (!truth.unlabelled.empty()) {
        const std::string which = counted(truth.unlabelled.size(), "image") + " (" + listed(truth.unlabelled) + ')';
        // COCO's file lists even the images on which there is nothing.
        if (policy == "error" || (policy.empty() && truth.kind == LabelKind::coco))
            throw std::runtime_error(cat("there is no ", noun, " in ", path_text(truth.path), " for ", which,
                                         ". Give --unlabelled skip to leave them out, or --unlabelled empty if there "
                                         "is nothing to find in them"));
        truth.notes.push_back(cat(policy == "skip" ? "Left out" : "Taken to show nothing", ", for want of a ", noun,
                                  ": ", which, policy.empty() ? ". To leave them out, give --unlabelled skip." : "."));
    }
    if (truth.unmatched.empty()) return;
    // They are those of the other splits, unless a name is misspelt or a row is lost.
    truth.is_complete = run.is_whole && (truth.unlabelled.empty() || !policy.empty());
    truth.notes.push_back("Not used, for want of an image among the inputs: " + counted(truth.unmatched.size(), noun) +
                          " (" + listed(truth.unmatched) + ").");
}

void pair_valid_areas(const RunResults& run, const std::string& path, const std::string& root, Truth& truth) {
    if (std::error_code ignored; !fs::is_directory(to_path(path), ignored)) {
        for (ImageTruth& image : truth.images) image.valid_area = to_path(path);
        return;
    }
    NameIndex index = mask_files(path, "", root).index(is_a_mask);
    const NamePairs pairs = index.pair(names_of(run), root, true);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        if (!pairs[i])
            throw std::runtime_error(path + " has no valid area for " + run.rows[i].name +
                                     ". Add one that is named as the others are");
        truth.images[i].valid_area = to_path(path) / to_path(index.files()[pairs[i]->index]);
    }
}

/// Adds the file's name to an error.
template <class Work>
void reading(const fs::path& file, Work work) try {
    work();
} catch (const std::runtime_error& error) {
    const std::string message = error.what();
    if (message.starts_with(path_text(file)) || message.starts_with("cannot read")) throw;
    throw std::runtime_error(path_text(file) + (message.starts_with("line ") ? ", " : ": ") + message);
}

void read_objects(const RunResults& run, const Scoring& scoring, const TruthFlags& flags, const CocoFile* coco,
                  const NamePairs& pairs, Truth& truth) {
    ClassMatcher classes(run.judged, scoring, flags, truth);
    std::optional<NameFinder> finder;
    if (truth.kind == LabelKind::yolo && !flags.yolo_offset) finder.emplace(truth.path, flags.names);
    const bool wants_keypoints = run.judged.task == "pose";
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        ImageTruth& image = truth.images[i];
        if (!pairs[i]) continue;
        const ClassNames* names = finder ? finder->for_file(image.file) : nullptr;
        if (names != nullptr) truth.sigmas = names->sigmas;
        reading(image.file, [&] {
            if (truth.kind == LabelKind::yolo) read_yolo(image, names, wants_keypoints, classes);
            if (truth.kind == LabelKind::voc) read_voc(image, classes);
            if (truth.kind == LabelKind::labelme) read_labelme(image, wants_keypoints, classes);
            if (coco != nullptr) coco->read(pairs[i]->index, image, classes);
        });
        for (const TrueObject& object : image.objects)
            image.defective |=
                object.id != ignored_class && !scoring.is_good(object.label) && !is_background_name(object.label);
    }
    classes.finish();
}

}  // namespace

std::function<bool(const std::string&)> label_images(const TruthFlags& flags, const std::string& images) {
    std::vector<CompanionFiles> all;
    if (!flags.masks.empty()) all.push_back(mask_files(flags.masks, flags.label_names, images));
    if (!flags.valid_areas.empty()) all.push_back(mask_files(flags.valid_areas, "", images));
    return [all](const std::string& path) {
        return std::ranges::any_of(all, [&](const CompanionFiles& files) { return files.contains(path); });
    };
}

void read_truth(const RunResults& run, const Scoring& scoring, const TruthFlags& flags, const std::string& root,
                Truth& truth) {
    read_folder_names(run, scoring, truth);
    if (truth.kind == LabelKind::folders) return read_class_folders(run, scoring, truth);

    std::optional<CocoFile> coco;
    if (truth.kind == LabelKind::coco) reading(truth.path, [&] { coco.emplace(truth.path); });
    const auto is_a_label = [&](const fs::path& file) {
        return lower_case(path_text(file.extension())) == format_of(truth.kind).extension && !is_a_name_list(file);
    };
    NameIndex index = truth.kind == LabelKind::masks
                          ? mask_files(path_text(truth.path), flags.label_names, root).index(is_a_mask)
                          : NameIndex(coco ? coco->image_names() : files_under(path_text(truth.path), is_a_label),
                                      NamePattern::parse("--label-names", flags.label_names), {});
    const bool is_sorted =
        std::ranges::any_of(truth.images, [&](const ImageTruth& image) { return scoring.is_good(image.folder); });
    const NamePairs pairs = pair_files(run, index, root, is_sorted, truth);
    note_unpaired(run, scoring, flags.unlabelled, is_sorted, truth);
    if (!flags.valid_areas.empty()) pair_valid_areas(run, flags.valid_areas, root, truth);
    truth.has_objects() ? read_objects(run, scoring, flags, coco ? &*coco : nullptr, pairs, truth)
                        : read_masks(run, flags, truth);
}

std::vector<TrueObject> objects_of(const Truth& truth, std::size_t row, int width, int height) {
    std::vector<TrueObject> objects = truth.images[row].objects;
    if (truth.kind != LabelKind::yolo) return objects;
    for (TrueObject& object : objects) {
        object.box = {object.box.x * width, object.box.y * height, object.box.width * width,
                      object.box.height * height};
        for (Polygon& polygon : object.polygons) {
            for (std::size_t i = 0; i < polygon.size(); ++i) polygon[i] *= i % 2 == 0 ? width : height;
        }
        for (NamedPoint& point : object.keypoints) point = {point.x * width, point.y * height, point.score};
    }
    return objects;
}

}  // namespace sconce::cli
