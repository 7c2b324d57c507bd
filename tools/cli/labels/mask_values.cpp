#include "labels/mask_values.hpp"

#include <array>
#include <charconv>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "console/wording.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"
#include "labels/area_table.hpp"
#include "results/class_name.hpp"
#include "results/masks.hpp"

namespace sconce::cli {
namespace {

constexpr std::size_t few_levels = 8;
constexpr MaskValue noise = 8;  // levels of 255

std::optional<MaskValue> number_in(std::string_view text, int base) {
    MaskValue value = 0;
    const auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    return problem == std::errc() && stop == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

int parse_class(std::string_view word, const JudgedModel& classes) {
    const std::string name(trim(word));
    if (const std::optional<int> id = classes.id_named(name)) return *id;
    if (is_background_name(name)) return classes.background;
    if (folded(name) == "ignore" || folded(name) == "void") return ignored_pixel;
    const auto id = number_in(name, 10);
    if (id && *id < (classes.knows_classes ? classes.labels.size() : UINT16_MAX)) return static_cast<int>(*id);
    throw std::runtime_error("--mask-values names the class \"" + name + "\", but the classes are " +
                             listed(classes.labels));
}

std::set<MaskValue> values_in(const MaskImage& image) {
    std::set<MaskValue> values;
    for (std::size_t i = 0; i < image.values.size(); ++i) {
        if (i == 0 || image.values[i] != image.values[i - 1]) values.insert(image.values[i]);
    }
    return values;
}

/// In a palette that a labelling tool made, the index is the class. But a PNG optimiser, or a paint program, gives a
/// mask a palette of just the colours that it has, in any order.
bool are_indexes_classes(const MaskImage& image, std::size_t classes, std::optional<MaskValue> ignored) {
    std::set<MaskValue> used = values_in(image);
    if (ignored) used.erase(*ignored);
    const std::vector<MaskValue>& palette = image.palette;
    if (palette[0] != 0 && std::ranges::any_of(used, [&](MaskValue index) { return palette[index] == 0; }))
        return false;
    std::set<MaskValue> looks;
    for (const MaskValue index : used) looks.insert(palette[index]);
    if (used.empty() || looks.size() < used.size()) return true;
    if (*looks.rbegin() >= first_colour) return palette[0] == 0 || palette.size() >= classes;
    const bool are_shades = palette.size() >= classes && *used.rbegin() < classes &&
                            std::is_sorted(palette.begin(), palette.begin() + static_cast<std::ptrdiff_t>(classes));
    return classes > 2 && *looks.rbegin() >= classes && are_shades && palette[0] == 0;
}

bool starts_a_flat_patch(const MaskImage& image, std::size_t pixel) {
    constexpr std::size_t side = 4;
    const auto width = static_cast<std::size_t>(image.width);
    if (pixel % width + side > width || pixel + (side - 1) * width >= image.values.size()) return false;
    for (std::size_t i = 1; i < side * side; ++i) {
        if (image.values[pixel + i / side * width + i % side] != image.values[pixel]) return false;
    }
    return true;
}

/// A level under half brightness is a soft edge or JPEG's noise beside a bright defect, or else a defect of its own.
void weigh_dim_levels(const MaskImage& image, bool has_few_levels, MaskSurvey& survey) {
    const MaskValue half = survey.highest() >= 32768 ? 32768 : 128;
    const MaskValue ground = survey.values[0] < half ? survey.values[0] : 0;
    const AreaTable bright(image.width, image.height, [&](std::size_t pixel) { return image.values[pixel] >= half; });
    bool has_dim = false;
    bool has_stray = false;
    MaskValue dimmest_patch = 2 * half;
    MaskValue brightest_far = 0;
    for (std::size_t pixel = 0; pixel < image.values.size(); ++pixel) {
        const MaskValue level = image.values[pixel];
        if (level <= ground || level >= half) continue;
        const Bounds place = pixel_box(pixel, image.width);
        has_dim = true;
        has_stray = has_stray || !bright.has_any(place.grown(2));
        if (level > brightest_far && !bright.has_any(place.grown(8))) brightest_far = level;
        if (level >= ground + noise * half / 128 && level < dimmest_patch && starts_a_flat_patch(image, pixel))
            dimmest_patch = level;
    }
    const MaskValue drawn = brightest_far >= ground + half / 4 ? std::min(dimmest_patch, brightest_far) : dimmest_patch;
    survey.has_flat_levels = has_few_levels && (!has_dim || has_stray || drawn < half);
    survey.cut = survey.has_flat_levels ? ground + 1 : (drawn < half ? (ground + drawn + 1) / 2 : half);
    survey.dim_pixels =
        std::ranges::count_if(image.values, [&](MaskValue level) { return level > 0 && level < survey.cut; });
}

}  // namespace

MaskValue parse_mask_value(const char* flag, std::string_view word) {
    const std::string_view text = trim(word);
    if (const auto rgb = text.size() == 7 && text[0] == '#' ? number_in(text.substr(1), 16) : std::nullopt)
        return value_of(*rgb >> 16, *rgb >> 8 & 255, *rgb & 255);
    if (const auto level = number_in(text, 10); level && *level <= UINT16_MAX) return *level;
    throw std::runtime_error(flag + (" has \"" + std::string(text)) +
                             "\", but a value is a level from 0 to 65535, or a colour such as #ff0000");
}

std::optional<int> MaskValues::id_of(MaskValue value) const {
    for (const MaskRange& range : ranges) {
        if (value >= range.low && value <= range.high) return range.id;
    }
    return std::nullopt;
}

MaskValues parse_mask_values(const std::string& text, const JudgedModel& classes) {
    MaskValues values;
    std::size_t named = 0;
    for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
        end = std::min(text.find(',', start), text.size());
        const std::string_view entry = std::string_view(text).substr(start, end - start);
        const std::string_view span = entry.substr(0, entry.find('='));
        const bool is_named = span.size() < entry.size();
        const MaskRange range{
            parse_mask_value("--mask-values", span.substr(0, span.find('-'))),
            parse_mask_value("--mask-values", span.substr(span.find('-') + 1)),
            is_named ? parse_class(entry.substr(span.size() + 1), classes) : static_cast<int>(values.ranges.size())};
        const auto overlaps = [&](const MaskRange& other) {
            return other.low <= range.high && range.low <= other.high;
        };
        if (range.low > range.high || std::ranges::any_of(values.ranges, overlaps))
            throw std::runtime_error("--mask-values has \"" + std::string(span) + "\", which is empty or comes twice");
        values.ranges.push_back(range);
        named += is_named ? 1 : 0;
    }
    const std::size_t count = values.ranges.size();
    const bool lacks_background = !values.id_of(0) && (!classes.knows_classes || count + 1 == classes.labels.size());
    if (named != count &&
        (named > 0 || (classes.knows_classes && count != classes.labels.size() && !lacks_background))) {
        throw std::runtime_error("--mask-values has " + counted(count, "value") + ", and the classes are " +
                                 listed(classes.labels) +
                                 ". Give one for each in that order, or write each as VALUE=LABEL");
    }
    for (MaskRange& range : values.ranges) range.id += named == 0 && lacks_background && range.id >= classes.background;
    if (!values.id_of(0)) values.ranges.push_back({0, 0, classes.background});
    return values;
}

MaskValue voc_colour(std::size_t id) {
    std::array<unsigned, 3> levels{};
    for (unsigned bit = 0; bit < 24; ++bit) levels[bit % 3] |= static_cast<unsigned>(id >> bit & 1U) << (7 - bit / 3);
    return value_of(levels[0], levels[1], levels[2]);
}

MaskValues read_label_map(const fs::path& file, const JudgedModel& classes) {
    MaskValues values;
    for (const std::string& line : read_text_lines(file)) {
        if (trim(line).empty() || line.starts_with('#')) continue;
        std::string numbers = line.substr(line.find(':') + 1);
        std::ranges::replace(numbers, ',', ' ');
        std::array<unsigned, 3> levels{};
        if (!(std::istringstream(numbers) >> levels[0] >> levels[1] >> levels[2]))
            throw std::runtime_error(path_text(file) + " has \"" + line + "\", but a line is like \"pit:255,0,0::\"");
        const std::string name(trim(line.substr(0, line.find(':'))));
        std::optional<int> id = is_background_name(name) ? classes.background : classes.id_named(name);
        if (!id && classes.labels.size() <= 2) id = 1 - classes.background;
        const MaskValue colour = value_of(levels[0], levels[1], levels[2]);
        if (id) values.ranges.push_back({colour, colour, *id});
        if (!id) values.lacking[colour] = name;
    }
    return values;
}

MaskSurvey survey_mask(const fs::path& file, FrameIndex page, std::size_t classes, std::optional<MaskValue> ignored) {
    MaskImage image = decode_drawn_mask(file, page);
    if (!image.palette.empty() && ignored >= first_colour) image.expand_palette();
    MaskSurvey survey;
    survey.are_indexes = image.palette.empty() || are_indexes_classes(image, classes, ignored);
    if (!survey.are_indexes) image.expand_palette();
    if (ignored) std::ranges::replace(image.values, *ignored, 0U);
    const std::set<MaskValue> values = values_in(image);
    for (const MaskValue value : values) {
        if (survey.values.size() <= std::max(classes, few_levels) || value == *values.rbegin())
            survey.values.push_back(value);
    }

    const bool is_lossy = lower_case(path_text(file.extension())).starts_with(".jp");
    const bool has_few_levels = !is_lossy && values.size() <= few_levels;
    survey.has_flat_levels = has_few_levels;
    if (survey.highest() >= 128 && survey.highest() < first_colour) weigh_dim_levels(image, has_few_levels, survey);
    const MaskValue second = values.size() > 1 ? *std::next(values.rbegin()) : 0;
    survey.may_mark_ignored = has_few_levels && (survey.highest() == UINT8_MAX || survey.highest() == UINT16_MAX) &&
                              second > 0 && second < noise;
    return survey;
}

}  // namespace sconce::cli
