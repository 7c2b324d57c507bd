#include <array>

#include "base/text.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"
#include "inputs/companion_files.hpp"
#include "labels/class_names.hpp"
#include "labels/truth.hpp"

namespace sconce::cli {
namespace {

/// What the file is by its name and a word that it holds. `folders` if it is no label.
LabelKind kind_of(const fs::path& file) {
    const std::string ending = lower_case(path_text(file.extension()));
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return LabelKind::folders;
    if (ending == ".txt") return is_a_name_list(file) ? LabelKind::folders : LabelKind::yolo;
    if (ending != ".xml" && ending != ".json") return LabelKind::folders;
    const std::string text = read_text_file(file);
    const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
    if (ending == ".xml") return has("<annotation>") || has("<annotation ") ? LabelKind::voc : LabelKind::folders;
    return has("\"shapes\"") ? LabelKind::labelme : (has("\"annotations\"") ? LabelKind::coco : LabelKind::folders);
}

/// In a folder that stands in place of "images", of VOC's "JPEGImages" or of MVTec's "test".
bool find_twin(const RunResults& run, const fs::path& root, Truth& truth) {
    const auto has = [&](const auto& test) { return test(run.judged) || std::ranges::any_of(run.stages, test); };
    const bool makes_masks = has(std::mem_fn(&JudgedModel::makes_masks));
    const bool makes_boxes = has(std::mem_fn(&JudgedModel::makes_boxes));
    const bool outlines = has([](const JudgedModel& stage) { return stage.task == "segment"; });
    std::error_code ignored;
    for (fs::path above = root; above.has_relative_path(); above = above.parent_path()) {
        for (const auto& [images, twin, kind] : {std::tuple("images", "masks", LabelKind::masks),
                                                 {"test", "ground_truth", LabelKind::masks},
                                                 {"JPEGImages", "SegmentationClass", LabelKind::masks},
                                                 {"images", "labels", LabelKind::yolo},
                                                 {"JPEGImages", "Annotations", LabelKind::voc},
                                                 {"images", "annotations", LabelKind::voc}}) {
            const fs::path folder = (above.parent_path() / twin / root.lexically_relative(above)).lexically_normal();
            const bool suits = kind == LabelKind::masks ? makes_masks : makes_boxes || outlines;
            if (!suits || above.filename() != images || !fs::is_directory(folder, ignored)) continue;
            const auto is_wanted = [wanted = kind](const fs::path& file) {
                return lower_case(path_text(file.extension())) == format_of(wanted).extension;
            };
            if (kind != LabelKind::masks && files_under(path_text(folder), is_wanted).empty()) continue;
            truth.kind = kind;
            truth.path = fs::proximate(folder.has_filename() ? folder : folder.parent_path());
            return true;
        }
    }
    return false;
}

/// Labelling tools save each image's labels beside it, and Roboflow puts COCO's file among the images.
void find_among_images(const RunResults& run, const fs::path& root, Truth& truth) {
    if (const fs::path file = root / "_annotations.coco.json"; kind_of(file) == LabelKind::coco) {
        truth.kind = LabelKind::coco;
        truth.path = fs::proximate(file);
        return;
    }
    for (const Row& row : run.rows) {
        for (const char* ending : {".json", ".xml", ".txt"}) {
            const LabelKind kind = kind_of((root / to_path(row.source)).replace_extension(ending));
            // A text beside an image in a class folder is more often a note.
            if (kind == LabelKind::folders || kind == LabelKind::coco ||
                (kind == LabelKind::yolo && row.source.find('/') != std::string::npos))
                continue;
            truth.kind = kind;
            truth.path = fs::proximate(root);
            return;
        }
    }
}

}  // namespace

const TruthFormat& format_of(LabelKind kind) {
    static constexpr std::array<TruthFormat, 6> formats{{{"folders", "class folders", "", ""},
                                                         {"masks", "masks", "mask", ".png"},
                                                         {"yolo", "YOLO labels", "label file", ".txt"},
                                                         {"coco", "COCO labels", "label", ".json"},
                                                         {"voc", "Pascal VOC labels", "label file", ".xml"},
                                                         {"labelme", "LabelMe labels", "label file", ".json"}}};
    return formats[static_cast<std::size_t>(kind)];
}

Truth given_truth(const TruthFlags& flags) {
    Truth truth;
    for (const auto& [kind, path] : {std::pair(LabelKind::masks, flags.masks),
                                     {LabelKind::yolo, flags.yolo},
                                     {LabelKind::coco, flags.coco},
                                     {LabelKind::voc, flags.voc},
                                     {LabelKind::labelme, flags.labelme}}) {
        if (path.empty()) continue;
        truth.kind = kind;
        truth.path = to_path(path);
        std::error_code ignored;
        if (kind == LabelKind::coco ? !fs::is_regular_file(truth.path, ignored)
                                    : !fs::is_directory(truth.path, ignored))
            throw std::runtime_error(cat("--", format_of(kind).name, " is ", path, ", which is not a ",
                                         kind == LabelKind::coco ? "file" : "folder"));
    }
    if (std::error_code ignored; !flags.valid_areas.empty() && !fs::exists(to_path(flags.valid_areas), ignored))
        throw std::runtime_error("--valid-areas is " + flags.valid_areas + ", which is not there");
    if (!flags.ignore_value.empty()) truth.ignore_value = parse_mask_value("--ignore-id", flags.ignore_value);
    if (truth.ignore_value == 0U)
        throw std::runtime_error(
            "--ignore-id is 0, which is the background. To leave black out, give --mask-values 0=ignore,...");
    return truth;
}

Truth find_truth(const RunResults& run, const TruthFlags& flags, const std::string& root) {
    Truth truth = given_truth(flags);
    const fs::path folder = to_path(root).parent_path();
    if (truth.kind == LabelKind::folders && run.task != "classify" && !find_twin(run, folder, truth))
        find_among_images(run, folder, truth);

    const auto refuse_if = [](bool is_idle, const std::string& flag, const std::string& wanted) {
        if (is_idle) throw std::runtime_error(flag + " has no effect, since the truth is not " + wanted);
    };
    const bool has_numbers = truth.kind == LabelKind::masks || truth.kind == LabelKind::yolo;
    refuse_if(truth.kind != LabelKind::masks && (truth.ignore_value || !flags.mask_values.empty()),
              truth.ignore_value ? "--ignore-id" : "--mask-values", "masks. Give --masks DIR");
    refuse_if(truth.kind != LabelKind::yolo && flags.yolo_offset, "--yolo-offset", "YOLO labels. Give --yolo DIR");
    refuse_if(!has_numbers && !flags.names.empty(), "--names", "masks or YOLO labels. Give --masks or --yolo");
    refuse_if(!truth.has_objects() && !flags.map_classes.empty(), "--map-classes",
              "labelled objects. For masks, give --mask-values");
    for (const auto& [flag, value] : {std::pair("--valid-areas", flags.valid_areas),
                                      {"--label-names", flags.label_names},
                                      {"--unlabelled", flags.unlabelled}})
        refuse_if(truth.kind == LabelKind::folders && !value.empty(), flag, "masks or labels");
    return truth;
}

}  // namespace sconce::cli
