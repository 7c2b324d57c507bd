// Made-up inputs, on which two ways of running one network can be compared at open.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "execute/loaded_model.hpp"
#include "task/task.hpp"

namespace sconce {

/// That of the image on which a network's forms are compared.
constexpr int probe_seed = 1;

using Values = std::vector<std::vector<float>>;

/// Host memory for the results of frames that no host asked for.
class OwnMemory {
public:
    HostMemory lender() {
        return [this](std::uint64_t bytes, Purpose /*purpose*/) {
            const Span span{buffers_.size(), 0, bytes};
            return HostBuffer{buffers_.emplace_back(bytes), span};
        };
    }

    template <class T>
    const T* at(const Span& span) const {
        return reinterpret_cast<const T*>(buffers_.at(span.buffer).data() + span.offset);
    }

private:
    std::deque<std::vector<std::byte>> buffers_;
};

/// The size of the images that a model is warmed up with. For a recipe that gives none it is a guess.
struct ProbeSize {
    std::uint32_t width, height;
    bool guessed;
};
ProbeSize probe_size(const InputRecipe& input);

/// A grey level that varies both smoothly and from pixel to pixel, and differs wholly between seeds.
std::uint8_t probe_level(std::int64_t x, std::int64_t y, std::int64_t channel, int seed);

/// The network's inputs for `batch` images, or the recipe's warm-up tensors, with nothing in them yet.
Tensors allocate_probe(const LoadedModel& model, Stream& stream, int batch);

/// Image n of a batch gets what a single image gets with `seed` + n.
void fill_probe(const LoadedModel& model, Stream& stream, const Tensors& inputs, int seed);

/// `level` gives a pixel's level from 0 to 255, or beyond, which is then normalised as the recipe says.
using Picture = std::function<float(std::int64_t x, std::int64_t y, std::int64_t channel, std::int64_t image)>;

/// `images` are from LoadedModel::allocate_images().
void fill_images(const LoadedModel& model, Stream& stream, const Tensor& images, const Picture& level);

/// The same picture for every image. In a warm-up tensor, x is a value's index.
using ProbeLevels = std::function<float(std::int64_t x, std::int64_t y, std::int64_t channel)>;
void fill_probe(const LoadedModel& model, Stream& stream, const Tensors& inputs, const ProbeLevels& levels);

/// The outputs of a plain run.
Values run_probe(const LoadedModel& model, Stream& stream, int batch, int seed);

/// The length of the difference, as a share of that of `expected`. Infinite if only one of a pair is finite.
double relative_difference(std::span<const float> expected, std::span<const float> found);

/// Empty if the two agree as well as rounding allows, and otherwise by how much they do not.
std::string disagreement(const LoadedModel& model, const Values& expected, const Values& found);

/// Agreement proves nothing about outputs that are the same for any image, as a detector's are if it finds nothing.
/// Empty if these outputs for two images show the network at work, and otherwise why they do not.
std::string why_unproven(const LoadedModel& model, const Values& one, const Values& other);

}  // namespace sconce
