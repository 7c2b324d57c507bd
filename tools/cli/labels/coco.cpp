#include <unordered_map>

#include "base/text.hpp"
#include "console/json.hpp"
#include "console/numbers.hpp"
#include "console/wording.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"
#include "labels/formats.hpp"

namespace sconce::cli {
namespace {

/// An id may be 7, 7.0 or "7".
std::string id_in(const Json& object, const char* key) {
    const Json& id = member(object, key);
    if (id.is_null()) throw std::runtime_error(cat('"', key, "\" is missing in ", to_text(object).substr(0, 80)));
    return id.is_string() ? std::string(trim(id.get<std::string>()))
                          : (id.is_number_float() ? shortest(id) : to_text(id));
}

/// Each count has five bits to a letter, from the lowest up. From the fourth on, it is a change from the last but one.
std::vector<double> unpacked(const std::string& letters) {
    std::vector<double> counts;
    double value = 0;
    double weight = 1;
    for (const char letter : letters) {
        const int bits = letter - '0';
        value += (bits & 31) * weight;
        weight *= 32;
        if ((bits & 32) != 0) continue;
        counts.push_back(value - ((bits & 16) != 0 ? weight : 0) + (counts.size() > 2 ? counts[counts.size() - 2] : 0));
        value = 0;
        weight = 1;
    }
    return counts;
}

PixelRuns read_run_lengths(const Json& rle, ImageTruth& image) {
    const std::vector<double> size = numbers_of(member(rle, "size"), "size");
    if (size.size() == 2 && image.width == 0 && size[0] <= 1 << 20 && size[1] <= 1 << 20) {
        image.height = static_cast<int>(size[0]);
        image.width = static_cast<int>(size[1]);
    }
    if (image.height <= 0 || size != std::vector<double>{1.0 * image.height, 1.0 * image.width})
        throw std::runtime_error(cat("its run lengths have the \"size\" ", to_text(member(rle, "size")),
                                     ", but the image's is [", image.height, ',', image.width, ']'));
    const Json& counts = member(rle, "counts");
    PixelRuns runs{image.height};
    double at = 0;
    bool is_inside = false;
    for (const double count : counts.is_string() ? unpacked(counts) : numbers_of(counts, "counts")) {
        if (!(count >= 0 && at + count <= size[0] * size[1]))
            throw std::runtime_error("its run lengths do not fit the image");
        if (is_inside) runs.add({static_cast<std::uint64_t>(at), static_cast<std::uint64_t>(at + count)});
        at += count;
        is_inside = !is_inside;
    }
    return runs;
}

void read_outline(const Json& segmentation, ImageTruth& image, TrueObject& object) {
    if (segmentation.is_object() && !segmentation.empty()) {
        object.mask = read_run_lengths(segmentation, image);
        object.box = object.mask.bounds();
        return;
    }
    const bool is_flat = segmentation.is_array() && !segmentation.empty() && !segmentation[0].is_array();
    Polygon all;
    for (const Json& part : is_flat ? Json::array({segmentation}) : segmentation) {
        const Polygon polygon = numbers_of(part, "segmentation");
        if (polygon.size() % 2 != 0) throw std::runtime_error("a polygon has an odd count of numbers");
        if (polygon.size() >= 6) object.polygons.push_back(polygon);
        all.insert(all.end(), polygon.begin(), polygon.end());
    }
    object.box = bounds_of(all);
}

void read_annotation(const Json& annotation, ImageTruth& image, TrueObject& object) {
    read_outline(member(annotation, "segmentation"), image, object);
    const std::vector<double> box = numbers_of(member(annotation, "bbox"), "bbox");
    if (box.size() != 4 && !(box.empty() && object.is_outlined()))
        throw std::runtime_error("\"bbox\" must be x, y, width and height");
    if (!box.empty() && (box[2] < 0 || box[3] < 0)) throw std::runtime_error("its box has a negative size");
    if (!box.empty()) object.box = {box[0], box[1], box[2], box[3]};
    if (const Json& angle = member(member(annotation, "attributes"), "rotation"); !angle.is_null())
        turn_box(object, number_of(angle, "rotation"));
    if (const Json& area = member(annotation, "area"); !area.is_null()) object.area = number_of(area, "area");
    const Json& crowd = member(annotation, "iscrowd");
    object.is_ignored = object.is_crowd =
        crowd.is_boolean() ? crowd.get<bool>() : !crowd.is_null() && number_of(crowd, "iscrowd") != 0;

    const std::vector<double> points = numbers_of(member(annotation, "keypoints"), "keypoints");
    if (points.size() % 3 != 0) throw std::runtime_error("\"keypoints\" must have x, y and visibility for each point");
    for (std::size_t i = 0; i < points.size(); i += 3)
        object.keypoints.push_back({points[i], points[i + 1], points[i + 2]});
}

}  // namespace

CocoFile::CocoFile(const fs::path& file) : json_(parse_json(read_text_file(file), "it is")) {
    for (const char* key : {"images", "annotations", "categories"}) {
        if (!member(json_, key).is_array())
            throw std::runtime_error(cat("it has no list of \"", key, "\", as a COCO data set's file does"));
    }
    std::unordered_map<std::string, std::size_t> places;
    for (const Json& image : member(json_, "images")) {
        if (!places.emplace(id_in(image, "id"), names_.size()).second)
            throw std::runtime_error("two images have the id " + id_in(image, "id"));
        std::ranges::replace(names_.emplace_back(id_in(image, "file_name")), '\\', '/');
    }
    for (const Json& category : member(json_, "categories")) categories_[id_in(category, "id")] = &category;
    annotations_.resize(names_.size());
    for (const Json& annotation : member(json_, "annotations")) {
        const auto place = places.find(id_in(annotation, "image_id"));
        if (place == places.end())
            throw std::runtime_error("an annotation is of the image " + id_in(annotation, "image_id") +
                                     ", which is not among \"images\"");
        annotations_[place->second].push_back(&annotation);
    }
}

void CocoFile::read(std::size_t index, ImageTruth& image, ClassMatcher& classes) const {
    const Json& entry = member(json_, "images")[index];
    image.width = side_of(entry, "width");
    image.height = side_of(entry, "height");
    image.order = parse_number<double>(id_in(entry, "id")).value_or(0);
    for (const Json* annotation : annotations_[index]) {
        try {
            const auto category = categories_.find(id_in(*annotation, "category_id"));
            if (category == categories_.end())
                throw std::runtime_error("its class is " + id_in(*annotation, "category_id") +
                                         ", which is not among \"categories\"");
            read_annotation(*annotation, image,
                            add_object(image, classes.named(id_in(*category->second, "name"), image.file)));
        } catch (const std::runtime_error& error) {
            const Json& id = member(*annotation, "id");
            const std::string which = id.is_null() ? "an annotation" : "annotation " + to_text(id);
            throw std::runtime_error(cat(which, " of ", names_[index], ": ", error.what()));
        }
    }
}

}  // namespace sconce::cli
