// What a network needs around it: how a frame becomes its input, and what its output means.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/pixel_size.hpp"
#include "protocol/tasks.hpp"
#include "recipe/output.hpp"

namespace sconce {

/// What two bytes of a mask can tell apart.
constexpr int max_classes = 65536;

enum class Color { rgb, bgr, gray };
enum class Fit { stretch, letterbox, crop, tile, none };
enum class Resize { opencv_linear, opencv_area, pillow_bilinear, pillow_bicubic, torch_bilinear, nearest };
enum class Scale { depth, window, percentile, z_score };

/// The order of the axes of the network's input: image, channel, height, width.
enum class Axes { nchw, nhwc, chw, hwc, hw };

/// How a network takes the good image that it compares a frame with.
enum class Reference { none, input, channels };

struct InputRecipe {
    int width = 0, height = 0;     ///< With Fit::none, the size to warm up at, or zero.
    bool size_is_guessed = false;  ///< With Fit::none: neither the recipe nor the model gives it.
    Color color = Color::rgb;
    Fit fit = Fit::none;
    std::optional<Resize> resize;  ///< Absent only with Fit::none and Fit::tile.
    int short_side = 0;
    int pad = 0;
    bool pad_at_end = false;      ///< A letterbox has the image at the top left, and sizes it as YOLOX does.
    int pad_to_multiple = 0;      ///< A letterbox sheds all whole multiples of this from its padding. Zero: none.
    int overlap = 0, stride = 1;  ///< Of tiles: the least that two share, and the grid that their origins lie on.
    bool overlap_given = false, stride_given = false;
    bool mirror = false;  ///< A tile that reaches past the image is filled with its reflection, not `pad`.
    int pillow_version = 13;
    std::array<float, 3> mean{0, 0, 0}, std{1, 1, 1};  ///< For pixels in 0..1, whatever range the text gave them in.

    std::optional<Axes> axes;  ///< Absent: as the network shows.
    int batch = 0;             ///< The batch that the network was traced for, and cannot exceed. Zero: not given.

    int significant_bits = 0;  ///< Zero: not given.
    Scale scale = Scale::depth;
    std::array<double, 2> bounds{};  ///< The window's levels, or the percentiles. Min-max is 0 and 100.
    bool invert = false;
    bool video_range = false;    ///< Of YUV.
    bool decode_gray = false;    ///< The codec makes a colour file grey, as with OpenCV's IMREAD_GRAYSCALE.
    bool decode_window = false;  ///< A DICOM file goes through its own window.

    Reference reference = Reference::none;
    std::string reference_file;  ///< Empty: the option or each frame gives one.

    int channels() const { return color == Color::gray ? 1 : 3; }

    /// Inside the engine a reference's channels follow the frame's, however the network takes them.
    int tensor_channels() const { return reference == Reference::none ? channels() : 2 * channels(); }
};

struct Recipe {
    TaskInfo task = task_info(SCONCE_TASK_RAW);
    std::optional<InputRecipe> input;                ///< Without it the model takes tensors alone.
    std::vector<std::vector<std::int64_t>> warm_up;  ///< The shapes of float tensors to warm up with instead.
    OutputRecipe output;
    PixelSize pixel_size;
    std::vector<std::string> labels;
    std::string labels_file;     ///< If given, read it with parse_labels.
    std::string sha256;          ///< If given, that of the only model that it is for.
    std::string json;            ///< As it was given, without comments and layout.
    std::string sha256_of_text;  ///< That of the file's bytes.
    std::string rules;           ///< JSON, which the front library reads. Empty if there are none.
};

/// The name of the recipe among a model archive's extra files.
constexpr const char* embedded_recipe_name = "sconce.json";

/// Fails with a message that starts with `origin` and names the key, the value found and the way out.
Recipe parse_recipe(std::string_view text, const std::string& origin);

/// One label to a line. Fails as parse_recipe does.
std::vector<std::string> parse_labels(std::string_view text, const std::string& origin);

}  // namespace sconce
