// Learning an anomaly model from good parts, which belongs to no open model.
#pragma once

#include "protocol/messages.hpp"

namespace sconce::message {

struct LearnSettings {
    std::uint32_t width = 0, height = 0;  ///< Of the network's input. Zero: as the backbone's recipe says.
    bool tiles = false;
    std::uint32_t patches = 0;    ///< In the memory bank. Zero: by the number of images.
    double false_rejects = 0.05;  ///< The share of good parts that may lie above the threshold.
    bool keep_all = false;        ///< No image is refused or left out for being unlike the others.
    PixelSize pixel_size;
    std::string rules;  ///< JSON for the recipe. Empty: any anomaly fails.
    void fields(auto& io) { io(width, height, tiles, patches, false_rejects, keep_all, pixel_size, rules); }
};

struct Learned {
    Span model;
    std::string summary, report;  ///< JSON and HTML.
    void fields(auto& io) { io(model, summary, report); }
};

/// The engine reads the images itself, and writes no file.
struct Learn : Message<Kind::learn, Learned> {
    std::uint64_t operation = 0;
    Open backbone;
    std::string folder, model_name;
    LearnSettings settings;
    void fields(auto& io) { io(operation, backbone, folder, model_name, settings); }
};

}  // namespace sconce::message
