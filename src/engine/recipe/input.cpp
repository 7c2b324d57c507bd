#include <algorithm>
#include <cmath>

#include "recipe/parts.hpp"

namespace sconce {
namespace {

using nlohmann::json;

enum class PerImage { min_max, percentile, z_score };

constexpr std::array<Choice<Color>, 3> colors{{{"rgb", Color::rgb}, {"bgr", Color::bgr}, {"gray", Color::gray}}};
constexpr std::array<Choice<Fit>, 5> fits{{{"stretch", Fit::stretch},
                                           {"letterbox", Fit::letterbox},
                                           {"crop", Fit::crop},
                                           {"tile", Fit::tile},
                                           {"none", Fit::none}}};
constexpr std::array<Choice<Resize>, 6> resizes{{{"opencv-linear", Resize::opencv_linear},
                                                 {"opencv-area", Resize::opencv_area},
                                                 {"pillow-bilinear", Resize::pillow_bilinear},
                                                 {"pillow-bicubic", Resize::pillow_bicubic},
                                                 {"torch-bilinear", Resize::torch_bilinear},
                                                 {"nearest", Resize::nearest}}};
constexpr std::array<Choice<PerImage>, 3> scales{
    {{"min-max", PerImage::min_max}, {"percentile", PerImage::percentile}, {"z-score", PerImage::z_score}}};
constexpr std::array<Choice<Axes>, 5> layouts{
    {{"nchw", Axes::nchw}, {"nhwc", Axes::nhwc}, {"chw", Axes::chw}, {"hwc", Axes::hwc}, {"hw", Axes::hw}}};
constexpr std::array<Choice<bool>, 2> pad_places{{{"both", false}, {"end", true}}};
constexpr std::array<Choice<bool>, 2> yuv_ranges{{{"full", false}, {"video", true}}};

void read_per_channel(const JsonField& section, const char* key, int channels, bool positive,
                      std::array<float, 3>& out) {
    const json* given = section.find(key);
    if (given == nullptr) return;
    const json list = given->is_array() ? *given : json::array({*given});
    const auto usable = [&](const json& value) {
        return value.is_number() && std::abs(value.get<double>()) < 1e9 && (!positive || value.get<double>() > 1e-9);
    };
    if ((list.size() != 1 && std::ssize(list) != channels) || !std::all_of(list.begin(), list.end(), usable)) {
        section.refuse(key, cat(positive ? "one positive number" : "one number",
                                channels == 1 ? ", because the input is gray" : ", or a list of three"));
    }
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = list[i % list.size()].get<float>();
}

std::optional<std::array<double, 2>> read_bounds(const JsonField& section, const char* key, double least, double most) {
    const json* given = section.find(key);
    if (given == nullptr) return std::nullopt;
    const auto usable = [&](const json& value) { return value.is_number() && value >= least && value <= most; };
    if (!given->is_array() || given->size() != 2 || !std::all_of(given->begin(), given->end(), usable) ||
        (*given)[0] >= (*given)[1]) {
        section.refuse(key, cat("[low, high], from ", least, " to ", most, " and in that order"));
    }
    return given->get<std::array<double, 2>>();
}

void read_levels(const JsonField& section, InputRecipe& input) {
    input.significant_bits = section.integer("significant_bits", 1, 16).value_or(0);
    input.invert = section.flag("invert").value_or(false);
    input.video_range = section.choice("yuv_range", yuv_ranges, false).value_or(false);
    const std::optional<PerImage> scale = section.choice("scale", scales, false);
    section.only_if(!scale, "window", "without \"scale\"");
    section.only_if(scale == PerImage::percentile, "percentiles", R"(with "scale": "percentile")");
    if (const auto window = read_bounds(section, "window", -1e30, 1e30)) {
        input.scale = Scale::window;
        input.bounds = *window;
    } else if (scale) {
        input.scale = scale == PerImage::z_score ? Scale::z_score : Scale::percentile;
        input.bounds = read_bounds(section, "percentiles", 0, 100)
                           .value_or(scale == PerImage::min_max ? std::array{0.0, 100.0} : std::array{1.0, 99.0});
    }
}

/// The range that `mean` and `std` are meant for, where the recipe does not say. No data in 0..1 has a mean or a
/// deviation of several units, so such numbers are levels.
double implied_range(const InputRecipe& input) {
    const float mean = std::ranges::max(input.mean);
    const auto [least_std, most_std] = std::ranges::minmax(input.std);
    const bool in_levels = mean > 4 || most_std > (mean > 1 ? 4.0F : 16.0F);
    if (input.scale == Scale::z_score || !in_levels) return 1;
    const bool is_deep = input.significant_bits > 8 || (input.scale == Scale::window && input.bounds[1] > UINT8_MAX);
    // A mean of 0.5 or a std of 1/255 beside a number in levels was meant for 0..1.
    const bool is_mixed = (mean > 0 && mean < 1) || least_std < 1;
    if (!is_deep && !is_mixed && mean <= UINT8_MAX && most_std <= UINT8_MAX) return UINT8_MAX;
    fail(SCONCE_ERROR_RECIPE, "input.mean is up to ", rounded(mean), " and input.std up to ", rounded(most_std),
         R"(, which does not suit pixels in 0..1. Say what white is for both: add "range": 255 to "input" if they are )"
         R"(levels of 255, "range": 4095 for levels of 12 bits, or "range": 1)");
}

void read_normalization(const JsonField& section, InputRecipe& input) {
    read_per_channel(section, "mean", input.channels(), false, input.mean);
    read_per_channel(section, "std", input.channels(), true, input.std);
    const std::optional<double> given = section.number("range", 1, UINT16_MAX);
    const double range = given ? *given : implied_range(input);
    for (float& mean : input.mean) mean = static_cast<float>(mean / range);
    for (float& deviation : input.std) deviation = static_cast<float>(deviation / range);
}

void read_form(const JsonField& section, InputRecipe& input) {
    constexpr int max_batch = 1024;
    const bool gray = input.color == Color::gray;
    input.axes = section.choice("layout", layouts, false);
    if (input.axes == Axes::hw && !gray) section.refuse("layout", "one with channels, because the input has colour");
    input.batch = section.integer("batch", 1, max_batch).value_or(0);
    section.only_if(gray, "decode_gray", R"(with "color": "gray")");
    input.decode_gray = section.flag("decode_gray").value_or(false);
    input.decode_window = section.flag("decode_window").value_or(false);
}

void read_reference(const json& object, InputRecipe& input) {
    constexpr std::array<Choice<Reference>, 2> forms{{{"input", Reference::input}, {"channels", Reference::channels}}};
    const JsonField section(object, "input.reference", {"as", "file"});
    input.reference = *section.choice("as", forms, true);
    input.reference_file = section.text("file", "the name of an image file").value_or("");
    if (input.reference == Reference::channels && input.axes == Axes::hw)
        section.refuse("as", R"("input", because the layout has no channels)");
}

}  // namespace

InputRecipe read_input(const json& object, const TaskInfo& task) {
    const JsonField section(object, "input",
                            {"width",
                             "height",
                             "color",
                             "fit",
                             "resize",
                             "short_side",
                             "pad",
                             "pad_at",
                             "pad_to_multiple",
                             "pillow_version",
                             "mean",
                             "std",
                             "range",
                             "layout",
                             "batch",
                             "decode_gray",
                             "decode_window",
                             "reference",
                             "significant_bits",
                             "window",
                             "scale",
                             "percentiles",
                             "invert",
                             "yuv_range",
                             "overlap",
                             "stride"});
    InputRecipe input;
    input.color = *section.choice("color", colors, true);
    input.fit = *section.choice("fit", fits, true);
    const bool tiled = input.fit == Fit::tile;
    const bool padded = tiled || input.fit == Fit::letterbox;
    input.resize = section.choice("resize", resizes, input.fit != Fit::none && !tiled);
    input.width = section.integer("width", 1, max_input_side).value_or(0);
    input.height = section.integer("height", 1, max_input_side).value_or(0);
    if (input.fit != Fit::none || input.width != 0 || input.height != 0) {
        if (input.width == 0) section.refuse("width", "the network's input width in pixels");
        if (input.height == 0) section.refuse("height", "the network's input height in pixels");
    }
    section.only_if(input.fit == Fit::crop, "short_side", "with \"fit\": \"crop\"");
    section.only_if(padded, "pad", R"(with "fit": "letterbox" or "tile")");
    for (const char* key : {"overlap", "stride"}) section.only_if(tiled, key, R"(with "fit": "tile")");
    if (tiled) read_tiling(section, input, task);
    input.short_side = section.integer("short_side", 1, max_input_side).value_or(std::min(input.width, input.height));
    input.pad = section.integer("pad", 0, 255).value_or(padded ? 114 : 0);
    input.pillow_version = section.integer("pillow_version", 7, 99).value_or(input.pillow_version);
    for (const char* key : {"pad_at", "pad_to_multiple"})
        section.only_if(input.fit == Fit::letterbox, key, R"(with "fit": "letterbox")");
    input.pad_at_end = section.choice("pad_at", pad_places, false).value_or(false);
    input.pad_to_multiple = section.integer("pad_to_multiple", 1, max_input_side).value_or(0);
    read_levels(section, input);
    read_normalization(section, input);
    read_form(section, input);
    if (const json* reference = section.find("reference")) read_reference(*reference, input);
    return input;
}

}  // namespace sconce
