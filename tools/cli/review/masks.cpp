#include "masks.hpp"

#include <bitset>
#include <cstring>
#include <sconce/sconce.hpp>

#include "console_text.hpp"
#include "files.hpp"
#include "palette.hpp"
#include "words.hpp"

namespace sconce::cli::review {
namespace {

/// A colour becomes its brightest channel.
struct Levels : Mask {
    bool coloured = false;
};

Levels read_levels(const fs::path& file) {
    const Picture picture(to_utf8(file));
    const sconce_frame& frame = picture.frame();
    const bool deep = frame.pixel_format == SCONCE_PIXEL_MONO16 || frame.pixel_format == SCONCE_PIXEL_BGR16;
    const int channels = frame.pixel_format == SCONCE_PIXEL_BGR8 || frame.pixel_format == SCONCE_PIXEL_BGR16 ? 3 : 1;
    if (!deep && channels == 1 && frame.pixel_format != SCONCE_PIXEL_MONO8)
        throw std::runtime_error(to_utf8(file) + " is a camera's frame, and not a mask");

    Levels levels{{static_cast<int>(frame.width), static_cast<int>(frame.height)}};
    levels.ids.resize(std::size_t{frame.width} * frame.height);
    const auto read = [&]<class T>(const T* samples, std::uint16_t* ids) {
        if (channels == 1) return void(std::copy_n(samples, frame.width, ids));
        for (std::uint32_t x = 0; x < frame.width; ++x, samples += 3) {
            ids[x] = std::max({samples[0], samples[1], samples[2]});
            levels.coloured |= samples[0] != samples[1] || samples[1] != samples[2];
        }
    };
    const std::int64_t row_bytes = std::int64_t{frame.width} * channels * (deep ? 2 : 1);
    for (std::uint32_t y = 0; y < frame.height; ++y) {
        const auto* line =
            static_cast<const std::uint8_t*>(frame.planes[0].data) + y * std::max(frame.planes[0].stride, row_bytes);
        std::uint16_t* ids = &levels.ids[std::size_t{y} * frame.width];
        deep ? read(reinterpret_cast<const std::uint16_t*>(line), ids) : read(line, ids);
    }
    return levels;
}

/// In a PNG with a palette the index is the class, whatever its colour. But a PNG optimiser gives a grey mask a palette
/// in any order, so distinct greys are read as they look, provided that they make sense that way.
Levels read_drawn(const fs::path& file, std::size_t classes, std::optional<int> ignore_id) {
    std::string png = read_file(file);
    const std::vector<Colour> palette = swap_palette_for_indexes(png);
    std::bitset<256> greys;
    for (const Colour& colour : palette) {
        const bool makes_sense = classes == 2 || colour[0] < classes || colour[0] == ignore_id;
        if (colour[0] == colour[1] && colour[1] == colour[2] && makes_sense) greys.set(colour[0]);
    }
    if (greys.count() == palette.size()) return read_levels(file);

    const ScratchFolder scratch;
    write_file(scratch.path() / "mask.png", png);
    try {
        return read_levels(scratch.path() / "mask.png");
    } catch (const Exception&) {
        throw std::runtime_error(to_utf8(file) + " is damaged or cut off");
    }
}

void check_size(const Mask& mask, const fs::path& file, const Row& row) {
    if (!row.ran() || (mask.width == row.width && mask.height == row.height)) return;
    throw std::runtime_error(to_utf8(file) + " is " + std::to_string(mask.width) + " x " + std::to_string(mask.height) +
                             ", but " + row.name + " is " + std::to_string(row.width) + " x " +
                             std::to_string(row.height) + ". A mask must have its image's size");
}

}  // namespace

Mask read_result_mask(const Run& run, const Row& row, const std::string& relative) {
    const fs::path file = run.folder / to_path(relative);
    Mask mask = read_levels(file);
    check_size(mask, file, row);
    return mask;
}

Mask read_true_mask(const Run& run, const Truth& truth, std::size_t row) {
    const ImageTruth& image = truth.images[row];
    // Other tasks only tell a defect from the rest. Without labels, low values are taken for ids.
    const std::size_t classes = run.task != "segment" ? 2 : (run.knows_classes ? run.labels.size() : 128);
    Levels mask = read_drawn(image.file, classes, truth.ignore_id);
    check_size(mask, image.file, run.rows[row]);

    const int ignore_id = truth.ignore_id.value_or(-1);
    std::uint16_t highest = 0;
    bool has_one = false;
    bool has_soft_edge = false;
    for (const std::uint16_t level : mask.ids) {
        highest = level == ignore_id ? highest : std::max(highest, level);
        has_one |= level == 1;
        has_soft_edge |= level > 1 && level != 255;
    }
    const bool holds_ids = highest < classes && !mask.coloured;
    const int background = run.task == "segment" ? run.background() : 0;
    const bool two_classes = classes == 2 || (!run.knows_classes && run.labels.size() <= 2);
    const int defect = two_classes ? 1 - background : image.id.value_or(background);
    if (!holds_ids && (defect == background || (highest == 255 && has_one && !has_soft_edge))) {
        throw std::runtime_error(to_utf8(image.file) +
                                 (mask.coloured ? " has colours" : " has the value " + std::to_string(highest)) +
                                 ", but the model's class ids are 0 to " + std::to_string(classes - 1) +
                                 ". Save ids in a grey or palette PNG, leave a value out with --ignore-id, or keep "
                                 "each image with a black and "
                                 "white mask in a folder that is named as its label");
    }
    const int half = highest >= 32768 ? 32768 : (highest >= 128 && !mask.coloured ? 128 : 1);
    for (std::uint16_t& level : mask.ids) {
        const int id = holds_ids ? level : (level >= half ? defect : background);
        level = level == ignore_id ? ignored_pixel : static_cast<std::uint16_t>(id);
    }
    return mask;
}

Counts count_pairs(const Mask& first, const Mask& second) {
    Counts counts;
    const std::size_t size = first.ids.size();
    for (std::size_t begin = 0, end = 0; begin < size; begin = end) {
        while (end < size && first.ids[end] == first.ids[begin] && second.ids[end] == second.ids[begin]) ++end;
        counts[{first.ids[begin], second.ids[begin]}] += end - begin;
    }
    return counts;
}

}  // namespace sconce::cli::review
