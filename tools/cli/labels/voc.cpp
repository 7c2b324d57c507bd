#include <numbers>
#include <rapidxml/rapidxml.hpp>

#include "base/text.hpp"
#include "console/numbers.hpp"
#include "files/reading.hpp"
#include "labels/formats.hpp"

namespace sconce::cli {
namespace {

using Element = rapidxml::xml_node<>;

/// The parser recurses. This may count too many open elements, but never too few.
void check_depth(std::string_view text) {
    int depth = 0;
    for (std::size_t at = text.find('<'); at != std::string_view::npos; at = text.find('<', at + 1)) {
        const std::string_view rest = text.substr(at + 1);
        if (rest.starts_with("!--")) at = std::min(text.find("-->", at), text.size() - 1);
        if (rest.starts_with("![CDATA[")) at = std::min(text.find("]]>", at), text.size() - 1);
        const std::string_view tag = rest.substr(0, rest.find_first_of("<>"));
        if (!tag.starts_with('!') && !tag.starts_with('?') && !tag.ends_with('/'))
            depth += tag.starts_with('/') ? -1 : 1;
        if (depth > 100) throw std::runtime_error("it is nested more than 100 deep");
    }
}

std::string text_in(const Element* parent, const std::string& name) {
    const Element* element = parent == nullptr ? nullptr : parent->first_node(name.c_str());
    return std::string(
        trim(element == nullptr || element->first_node() == nullptr ? "" : element->first_node()->value()));
}

double number_in(const Element& parent, const std::string& name) {
    const std::string text = text_in(&parent, name);
    const std::optional<double> number = parse_number<double>(text);
    if (!number)
        throw std::runtime_error(
            cat('<', name, "> is \"", text.substr(0, 40), "\", but must be a number such as 12 or 12.5"));
    return *number;
}

void read_shape(const Element& element, TrueObject& object) {
    // These two are from roLabelImg and Roboflow.
    if (const Element* box = element.first_node("robndbox")) {
        return set_outline(
            object, corners_of(RotatedBox{number_in(*box, "cx"), number_in(*box, "cy"), number_in(*box, "w"),
                                          number_in(*box, "h"), number_in(*box, "angle") * 180 / std::numbers::pi}));
    }
    Polygon polygon;
    const Element* corners = element.first_node("polygon");
    for (int i = 1; !text_in(corners, cat('x', i)).empty(); ++i)
        polygon.insert(polygon.end(), {number_in(*corners, cat('x', i)), number_in(*corners, cat('y', i))});
    if (polygon.size() >= 6) set_outline(object, polygon);

    const Element* box = element.first_node("bndbox");
    if (box == nullptr && object.is_outlined()) return;
    if (box == nullptr) throw std::runtime_error("an <object> has no <bndbox>");
    object.box =
        bounds_of({number_in(*box, "xmin"), number_in(*box, "ymin"), number_in(*box, "xmax"), number_in(*box, "ymax")});

    // CVAT gives a rotated box as it was before it was turned.
    const Element* all = element.first_node("attributes");
    for (const Element* each = all == nullptr ? nullptr : all->first_node("attribute"); each != nullptr;
         each = each->next_sibling("attribute")) {
        if (text_in(each, "name") == "rotation") turn_box(object, number_in(*each, "value"));
    }
}

}  // namespace

void read_voc(ImageTruth& image, ClassMatcher& classes) {
    std::string text = read_text_file(image.file);
    check_depth(text);
    const auto document = std::make_unique<rapidxml::xml_document<>>();
    try {
        document->parse<rapidxml::parse_validate_closing_tags>(text.data());
    } catch (const rapidxml::parse_error& error) {
        throw std::runtime_error(
            cat("line ", 1 + std::count(text.data(), error.where<char>(), '\n'), ": it is not XML: ", error.what()));
    }
    const Element* root = document->first_node("annotation");
    if (root == nullptr) throw std::runtime_error("it has no <annotation>, as a Pascal VOC file does");
    image.width = parse_number<int>(text_in(root->first_node("size"), "width")).value_or(0);
    image.height = parse_number<int>(text_in(root->first_node("size"), "height")).value_or(0);
    for (const Element* element = root->first_node("object"); element != nullptr;
         element = element->next_sibling("object")) {
        const std::string name = text_in(element, "name");
        if (name.empty()) throw std::runtime_error("an <object> has no <name>");
        TrueObject& object = add_object(image, classes.named(name, image.file));
        const std::string difficult = lower_case(text_in(element, "difficult"));
        object.is_ignored = difficult == "1" || difficult == "true";
        read_shape(*element, object);
    }
}

}  // namespace sconce::cli
