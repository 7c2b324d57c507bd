// What each input really is: from its class folder, its mask image or its labelled objects.
#pragma once

#include <functional>
#include <set>

#include "files/frames.hpp"
#include "files/paths.hpp"
#include "labels/mask_values.hpp"
#include "results/masks.hpp"
#include "results/scoring.hpp"

namespace sconce::cli {

struct TruthFlags {
    std::string masks, yolo, coco, voc, labelme;  ///< At most one is set.
    std::string names, label_names, map_classes, mask_values, ignore_value, valid_areas, unlabelled;
    std::optional<int> yolo_offset;
};

/// The class of an object that is not judged: finding it is no success and no mistake.
constexpr int ignored_class = ignored_pixel;

/// An object, true or found, in its image's pixels.
struct Instance {
    int id = 0;
    double score = 0;
    Bounds box;
    double area = 0;  ///< What sorts it by size, and scales the distances of its key points.
    PixelRuns mask;
    RotatedBox rotated;
    std::vector<NamedPoint> keypoints;
    bool is_crowd = false;    ///< It holds many objects, and any number of findings may lie in it.
    bool is_ignored = false;  ///< As a crowd is, or what Pascal VOC calls difficult.
};

/// An object as its label has it. `area` is negative unless the label states it.
struct TrueObject : Instance {
    std::string label;
    std::vector<Polygon> polygons;

    bool is_outlined() const { return !polygons.empty() || mask.height > 0; }
};

struct ImageTruth {
    std::string folder;     ///< The one that names its class.
    std::optional<int> id;  ///< The model's class of that name.
    fs::path file;          ///< Its mask or label file. Empty for none, which means a good part.
    FrameIndex page;        ///< Of a mask's file.
    fs::path valid_area;
    std::vector<TrueObject> objects;
    int width = 0, height = 0;  ///< As its label states them, if it does.
    double order = 0;           ///< COCO's id, which decides between equal scores.
    MaskValues values;
    bool defective = false;  ///< With masks, known only once they are read.
};

enum class LabelKind { folders, masks, yolo, coco, voc, labelme };

struct Truth {
    LabelKind kind = LabelKind::folders;
    fs::path path;
    std::optional<MaskValue> ignore_value;
    std::vector<ImageTruth> images;  ///< One for each row.
    std::vector<std::string> notes;
    std::vector<std::string> unlabelled;  ///< Rows that have no mask or label.
    std::vector<std::string> unmatched;   ///< Masks or labels that belong to no row.
    bool is_complete = true;              ///< False if those may be of inputs that should have a row.
    std::set<std::string> name_files;     ///< The lists by whose names its classes were matched with the model's.
    std::vector<double> sigmas;           ///< Of the key points, where the data set gives them.

    JudgedModel classes;         ///< What the ids of its masks, or of its class folders, are of.
    std::string why_no_classes;  ///< Set if its masks tell only a defect from the rest, though the model has classes.
    std::optional<MaskValues> given_values;
    std::vector<MaskRange> guessed_levels;

    bool has_objects() const { return kind != LabelKind::folders && kind != LabelKind::masks; }
};

struct TruthFormat {
    const char* name;   ///< In JSON, and after "--" on the command line.
    const char* title;  ///< As in "the YOLO labels in val".
    const char* noun;   ///< For what one image has.
    const char* extension;
};

const TruthFormat& format_of(LabelKind kind);

/// Each gives only its kind and its path: as the flags say, or else as it lies beside the inputs, which are in `root`.
Truth given_truth(const TruthFlags& flags);
Truth find_truth(const RunResults& run, const TruthFlags& flags, const std::string& root);

/// The files among the inputs that are masks or valid areas.
std::function<bool(const std::string&)> label_images(const TruthFlags& flags, const std::string& images);

/// Pairs each row with its truth, and checks all that can be known without the results. `root` is the folder of inputs.
void read_truth(const RunResults& run, const Scoring& scoring, const TruthFlags& flags, const std::string& root,
                Truth& truth);

/// An image's objects in pixels. `width` and `height` are the image's.
std::vector<TrueObject> objects_of(const Truth& truth, std::size_t row, int width, int height);

}  // namespace sconce::cli
