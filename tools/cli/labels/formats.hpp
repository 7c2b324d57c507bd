// The label files of each tool. Errors say what is wrong, and the caller adds the file's name.
#pragma once

#include "base/text.hpp"
#include "console/json.hpp"
#include "console/numbers.hpp"
#include "files/paths.hpp"
#include "labels/class_matcher.hpp"

namespace sconce::cli {

/// Each of these reads `image.file`, and fills in the image's objects.
void read_yolo(ImageTruth& image, const ClassNames* names, bool wants_keypoints, ClassMatcher& classes);
void read_voc(ImageTruth& image, ClassMatcher& classes);
void read_labelme(ImageTruth& image, bool wants_keypoints, ClassMatcher& classes);

/// One file for all the images.
class CocoFile {
public:
    explicit CocoFile(const fs::path& file);

    /// With forward slashes.
    const std::vector<std::string>& image_names() const { return names_; }

    /// `index` is the image's place among those.
    void read(std::size_t index, ImageTruth& image, ClassMatcher& classes) const;

private:
    Json json_;
    std::vector<std::string> names_;
    std::vector<std::vector<const Json*>> annotations_;  ///< For each image.
    std::map<std::string, const Json*> categories_;      ///< By their ids.
};

/// An object with no more than its class.
inline TrueObject& add_object(ImageTruth& image, TrueClass of) {
    TrueObject& object = image.objects.emplace_back();
    object.id = of.id;
    object.label = std::move(of.label);
    object.area = -1;
    return object;
}

inline void set_outline(TrueObject& object, Polygon polygon) {
    object.box = bounds_of(polygon);
    object.polygons = {std::move(polygon)};
}

/// Turns a plain box about its centre, by degrees from the x axis towards the y axis.
inline void turn_box(TrueObject& object, double angle) {
    const Bounds box = object.box;
    if (angle != 0 && !object.is_outlined())
        set_outline(object, corners_of(RotatedBox{box.x + box.width / 2, box.y + box.height / 2, box.width, box.height,
                                                  angle}));
}

/// Spreadsheets and some tools write a number as a text. `what` is for the error.
inline double number_of(const Json& value, const char* what) {
    const std::optional<double> number = value.is_string()
                                             ? parse_number<double>(trim(value.get_ref<const std::string&>()))
                                             : (value.is_number() ? std::optional(value.get<double>()) : std::nullopt);
    if (!number)
        throw std::runtime_error(cat('"', what, "\" has ", to_text(value).substr(0, 40), ", where a number belongs"));
    return *number;
}

/// Of a list, or of a list of lists, one after another.
inline std::vector<double> numbers_of(const Json& list, const char* what) {
    std::vector<double> numbers;
    for (const Json& entry : list) {
        if (!entry.is_array()) numbers.push_back(number_of(entry, what));
        for (std::size_t i = 0; entry.is_array() && i < entry.size(); ++i) numbers.push_back(number_of(entry[i], what));
    }
    return numbers;
}

/// 0 for a size that is not stated.
inline int side_of(const Json& object, const char* key) {
    return member(object, key).is_null()
               ? 0
               : static_cast<int>(std::clamp(number_of(object[key], key), 0.0, double{1 << 20}));
}

}  // namespace sconce::cli
