// Sconce's side of the rows for tiles, webs and pipelines: station image|web|frames MODEL OPTIONS PICTURE AMOUNT.
// The amount is the height of an image that repeats the picture, or the seconds to run the picture itself for.
#include <cstring>
#include <iostream>
#include <sconce/sconce.hpp>

#include "timing.hpp"

namespace {

constexpr std::uint32_t line_width = 16384, strip_height = 256;

template <class T>
void report(const char* name, T value) {
    std::cout << name << ' ' << value << '\n';
}

/// `height` rows from `top` on, of a Mono8 picture that is repeated across and down.
sconce_frame repeat(const sconce_frame& picture, std::uint32_t top, std::uint32_t height,
                    const sconce::Buffer& buffer) {
    for (std::size_t y = 0; y < height; ++y) {
        const auto* row =
            static_cast<const std::uint8_t*>(picture.planes[0].data) + (top + y) % picture.height * picture.width;
        for (std::uint32_t x = 0; x < line_width; x += picture.width)
            std::memcpy(buffer.data() + y * line_width + x, row, std::min(picture.width, line_width - x));
    }
    return sconce::frame(buffer.data(), buffer.size(), line_width, height, SCONCE_PIXEL_MONO8);
}

void whole_image(const sconce::Model& model, const sconce_frame& picture, std::uint32_t height) {
    const sconce::Buffer buffer = model.lend(std::uint64_t{line_width} * height);
    const sconce_frame frame = repeat(picture, 0, height, buffer);
    const auto start = Clock::now();
    const sconce::Result result = model.run(frame);
    report("seconds", seconds_since(start));
    report("regions", result.regions().size());
}

void in_strips(const sconce::Model& model, const sconce_frame& picture, std::uint32_t height) {
    const sconce::Buffer buffer = model.lend(std::uint64_t{line_width} * strip_height);
    const sconce::Web web(model);
    std::size_t regions = 0;
    const auto start = Clock::now();
    for (std::uint32_t top = 0; top < height; top += strip_height) {
        regions += web.push(repeat(picture, top, strip_height, buffer)).regions().size();
        if (top == height / 4) report("early_process_bytes", model.statistics().process_bytes);
    }
    regions += web.flush().regions().size();
    report("seconds", seconds_since(start));
    report("regions", regions);
}

void frames(const sconce::Model& model, sconce_frame frame, double seconds) {
    const sconce::Buffer buffer = model.lend(frame.planes[0].size);
    frame.planes[0].data = std::memcpy(buffer.data(), frame.planes[0].data, static_cast<std::size_t>(buffer.size()));
    const sconce_item best = model.run(frame).classes().at(0);
    report("best", best.id);
    report("score", best.score);
    for (const auto begin = Clock::now(); seconds_since(begin) < seconds;)
        report("ms", model.run(frame).info().total_ms);
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 6) throw std::runtime_error("usage: station image|web|frames MODEL OPTIONS PICTURE AMOUNT");
    const std::string mode = argv[1];
    const sconce::Model model(argv[2], argv[3]);
    const sconce::Picture picture(argv[4]);
    const double amount = std::stod(argv[5]);
    if (mode == "frames") {
        frames(model, picture.frame(), amount);
    } else {
        (mode == "web" ? in_strips : whole_image)(model, picture.frame(), static_cast<std::uint32_t>(amount));
    }
    const sconce_statistics usage = model.statistics();
    report("pool_bytes", usage.pool_bytes);
    report("gpu_bytes", usage.card_used);
    report("process_bytes", usage.process_bytes);
    return 0;
} catch (const std::exception& error) {
    std::cerr << "station: " << error.what() << '\n';
    return 1;
}
