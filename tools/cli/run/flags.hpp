#pragma once

#include <CLI/CLI.hpp>

#include "run/run.hpp"

namespace sconce::cli {

/// The flags of run and eval that say how each image is run.
inline void add_frame_flags(CLI::App& command, RunFlags& flags) {
    command.add_option("--camera", flags.camera, "Judge by the rules of this camera")->type_name("NAME");
    CLI::Option* reference = command
                                 .add_option("--reference", flags.reference,
                                             "A good image to compare with, or a folder with one for each image")
                                 ->type_name("PATH");
    command.add_option("--reference-names", flags.reference_names, "How references are named, as \"*_test=*_temp\"")
        ->type_name("PATTERN")
        ->needs(reference);
    command.add_flag("--probabilities", flags.model.probabilities, "Also write a segmenter's probabilities, as .npy")
        ->needs("--out");
    command.add_flag("--ignore-orientation", flags.ignore_orientation, "Do not turn images as their EXIF data says");
}

}  // namespace sconce::cli
