#include <sstream>

#include "base/text.hpp"
#include "console/numbers.hpp"
#include "console/wording.hpp"
#include "files/reading.hpp"
#include "labels/formats.hpp"

namespace sconce::cli {
namespace {

std::vector<double> numbers_in(const std::string& line) {
    std::vector<double> numbers;
    std::istringstream words(line);
    for (std::string word; words >> word;) {
        const std::optional<double> number = parse_number<double>(word);
        if (!number)
            throw std::runtime_error('"' + word.substr(0, 40) +
                                     "\" is not a number. A line is like \"0 0.5 0.5 0.2 0.1\", in UTF-8");
        numbers.push_back(*number);
    }
    return numbers;
}

void check_share(double number) {
    // Labelling tools let a box stray a little over the edge.
    if (number < -0.1 || number > 1.1)
        throw std::runtime_error(shortest(number) + " is not a share of the image's size, from 0 to 1");
}

/// `each` is how many numbers a point has, or 0 if that is not known.
std::vector<NamedPoint> keypoints_in(std::span<const double> numbers, std::size_t each) {
    bool has_visibility = numbers.size() % 3 == 0;
    for (std::size_t i = 2; i < numbers.size(); i += 3)
        has_visibility &= numbers[i] == 0 || numbers[i] == 1 || numbers[i] == 2;
    if (each != 2 && each != 3) each = has_visibility || numbers.size() % 2 != 0 ? 3 : 2;
    if (numbers.size() % each != 0)
        throw std::runtime_error(
            cat("it has ", counted(numbers.size(), "number"), " after its box, but a key point has ", each));
    std::vector<NamedPoint> points;
    for (std::size_t i = 0; i < numbers.size(); i += each) {
        const bool is_labelled = each == 3 ? numbers[i + 2] != 0 : numbers[i] >= 0 && numbers[i + 1] >= 0;
        if (is_labelled) check_share(std::max(numbers[i], numbers[i + 1]));
        points.push_back({numbers[i], numbers[i + 1], is_labelled ? 1.0 : 0.0});
    }
    return points;
}

void read_shape(std::span<const double> numbers, TrueObject& object) {
    if (numbers.size() < 4 || numbers.size() % 2 != 0) {
        throw std::runtime_error("it has " + counted(numbers.size() + 1, "number") +
                                 ", but needs a class and then a box's centre and size, or a polygon's corners");
    }
    for (const double number : numbers) check_share(number);
    if (numbers.size() > 4) return set_outline(object, {numbers.begin(), numbers.end()});
    if (numbers[2] < 0 || numbers[3] < 0) throw std::runtime_error("the box has a negative size");
    object.box = {numbers[0] - numbers[2] / 2, numbers[1] - numbers[3] / 2, numbers[2], numbers[3]};
}

}  // namespace

void read_yolo(ImageTruth& image, const ClassNames* names, bool wants_keypoints, ClassMatcher& classes) {
    const bool has_keypoints = wants_keypoints || (names != nullptr && names->has_keypoints);
    const std::vector<std::string> lines = read_text_lines(image.file);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        try {
            const std::vector<double> numbers = numbers_in(lines[i]);
            if (numbers.empty()) continue;
            TrueObject& object = add_object(image, classes.numbered(numbers[0], names, image.file));
            const std::span<const double> shape = std::span(numbers).subspan(1);
            const bool has_more = has_keypoints && shape.size() > 4;
            read_shape(has_more ? shape.first(4) : shape, object);
            if (has_more && wants_keypoints)
                object.keypoints = keypoints_in(shape.subspan(4), names == nullptr ? 0 : names->keypoint_numbers);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(cat("line ", i + 1, ": ", error.what()));
        }
    }
}

}  // namespace sconce::cli
