// Made-up inputs, on which two ways of running one network can be compared at open.
#pragma once

#include <string>
#include <vector>

#include "runtime/program.hpp"

namespace sconce {

using Values = std::vector<std::vector<float>>;

/// The size of the images that a model is warmed up with. For a recipe that gives none it is a guess.
struct ProbeSize {
    std::uint32_t width, height;
    bool guessed;
};
ProbeSize probe_size(const InputRecipe& input);

/// A grey level that varies both smoothly and from pixel to pixel, and differs wholly between seeds.
std::uint8_t probe_level(std::int64_t x, std::int64_t y, std::int64_t channel, int seed);

/// The network's inputs for `batch` images, or the recipe's warm-up tensors, with nothing in them yet.
Tensors allocate_probe(const Program& program, Stream& stream, int batch);

/// Image n of a batch gets what a single image gets with `seed` + n.
void fill_probe(const Program& program, Stream& stream, const Tensors& inputs, int seed);

/// The outputs of a plain run.
Values run_probe(const Program& program, Stream& stream, int batch, int seed);

/// Empty if the two agree as well as rounding allows, and otherwise by how much they do not.
std::string disagreement(const Values& expected, const Values& found, bool half);

}  // namespace sconce
