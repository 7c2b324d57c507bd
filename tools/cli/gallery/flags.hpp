#pragma once

#include <CLI/CLI.hpp>

#include "gallery/page.hpp"

namespace sconce::cli {

/// The flags of report and eval.
inline void add_gallery_flags(CLI::App& command, ScoreFlags& score, PageFlags& page) {
    command.add_option("--good", score.good, "The label or folder of good parts. By default good, ok, pass or normal")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command
        .add_option("--by", score.by, "What scores an image: any measure of a rule, such as area, length_mm or count")
        ->type_name("MEASURE")
        ->capture_default_str();
    command.add_option("--label", score.labels, "Score only the findings of this label")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command.add_flag("--below", score.below, "It is low values of that measure that fail");
    command.add_option("--stage", score.stage, "The stage of a pipeline whose findings give the score and the figures")
        ->type_name("NAME");
    command.add_option("--pictures", page.pictures, "How many images the page gets its own copy of, failures first")
        ->check(CLI::Range(0, 1000000000))
        ->type_name("N")
        ->capture_default_str();
    command.add_option("--images", page.images, "Where the folder of inputs is now, if it has moved")->type_name("DIR");
}

}  // namespace sconce::cli
