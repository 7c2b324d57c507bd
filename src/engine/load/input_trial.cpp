#include "load/input_trial.hpp"

#include <algorithm>

#include "execute/attempt.hpp"
#include "execute/probe.hpp"
#include "load/engine_choice.hpp"

namespace sconce {
namespace {

Trial try_once(const LoadedModel& model, Stream& stream) {
    Trial trial{allocate_probe(model, stream, 1), {}, ""};
    fill_probe(model, stream, trial.inputs, probe_seed);
    trial.problem = attempt(stream.device(), [&] {
        trial.outputs = model.network->run(trial.inputs, model.form());
        return "";
    });
    if (trial.problem.empty()) return trial;
    trial.problem = cat("an input of shape ", shape_text(model.image_form.shape_for(trial.inputs[0].shape)),
                        model.settings.half ? cat(" in ", precision_name(model)) : "", ", on which ", trial.problem);
    return trial;
}

class InputFinder {
public:
    InputFinder(LoadedModel& model, Stream& stream)
        : model_(model),
          stream_(stream),
          input_(model.recipe.input.value()),
          form_(model.image_form),
          example_(example_image(
              model.facts, input_.reference == Reference::channels ? input_.tensor_channels() : input_.channels())) {
        form_.pair = input_.reference == Reference::input;
        // A table may as well be a batch of flattened images.
        if (example_ && example_->axes == Axes::hw &&
            (input_.channels() != 1 || (input_.width != 0 && !has_example_size())))
            example_.reset();
    }

    Trial run() {
        if (example_ && input_.axes && input_.axes != example_->axes)
            refuse(R"(gives an input.layout that is not the model's)");
        set_axes(input_.axes.value_or(example_ ? example_->axes : Axes::nchw));
        set_type();
        if (example_ && input_.width == 0) {
            input_.width = static_cast<int>(example_->width);
            input_.height = static_cast<int>(example_->height);
        }
        Trial trial = input_.width == 0 ? find_size() : find_form();
        if (trial.problem.empty()) {
            check_size();
        } else if (input_.width != 0) {
            refuse("asks for " + trial.problem);
        }
        return trial;
    }

private:
    [[noreturn]] void refuse(const std::string& reason) const {
        const Shape& example = model_.facts.example;
        std::string advice;
        if (example_) {
            advice = cat(R"(: "width": )", example_->width, R"(, "height": )", example_->height, ", with ",
                         example_->channels, example_->channels == 1 ? " channel" : " channels");
        }
        fail(SCONCE_ERROR_RECIPE, model_.recipe_origin, ' ', reason,
             example.empty() ? "" : cat(". The model was made for an input of shape ", shape_text(example), advice));
    }

    bool has_example_size() const { return input_.width == example_->width && input_.height == example_->height; }

    void set_axes(Axes axes) {
        const TaskInfo& task = model_.recipe.task;
        form_.channels_last = axes == Axes::nhwc || axes == Axes::hwc;
        form_.unbatched = axes != Axes::nchw && axes != Axes::nhwc;
        form_.flat = axes == Axes::hw;
        using enum ImageForm::Outputs;
        form_.outputs =
            task.has(gives::tensors) ? as_they_are : (task.list == SCONCE_LIST_BOXES ? tables : maps_or_scores);
    }

    /// Whole numbers hold levels, and not 0..1.
    void set_type() {
        const Type type = model_.facts.example_type;
        if (type == Type::float32 || type == Type::float16 || (type == Type::float64 && model_.settings.half)) return;
        form_.type = type;
        if (type == Type::float64) return;
        const auto all_are = [](const std::array<float, 3>& values, float wanted) {
            return std::ranges::all_of(values, [&](float value) { return std::abs(value - wanted) <= wanted / 100; });
        };
        const bool is_centred = !all_are(input_.mean, 0);
        if (type == Type::uint8 && !is_centred && all_are(input_.std, 1)) input_.std.fill(1.0F / UINT8_MAX);
        const bool suits = type == Type::uint8 ? !is_centred && all_are(input_.std, 1.0F / UINT8_MAX)
                                               : std::ranges::max(input_.std) < 0.01F;
        if (suits) return;
        refuse(cat("does not give levels, but the network takes ", type_name(type),
                   R"(. Leave out input.mean and input.std, and say what white is, as in "range": 255. )"
                   "Or trace the model with floats"));
    }

    Trial find_size() {
        Trial first;
        input_.size_is_guessed = true;
        for (const int side : {256, 224, 512, 640, 384, 320, 299, 448, 416, 518, 128, 96, 64, 32, 28}) {
            input_.width = input_.height = side;
            Trial trial = find_form();
            if (trial.problem.empty()) return trial;
            if (first.problem.empty()) first.problem = trial.problem;
        }
        input_.width = input_.height = 0;
        return first;
    }

    Trial find_form() {
        Trial trial = try_once(model_, stream_);
        const std::int64_t batch = example_ && example_->batch > 1
                                       ? example_->batch
                                       : std::max<std::int64_t>(input_.batch, model_.facts.fixed_batch);
        if (batch > 1 && !form_.unbatched && !model_.facts.compiled && !serves_one(trial, batch))
            return fill_batch(batch);
        return trial.problem.empty() || example_ || input_.axes ? trial : find_axes(trial);
    }

    /// A trace may also cut one image into as many pieces as its batch had.
    static bool serves_one(const Trial& trial, std::int64_t batch) {
        return trial.problem.empty() && !std::ranges::all_of(trial.outputs, [&](const Tensor& output) {
                   return !output.shape.empty() && output.shape[0] == batch;
               });
    }

    Trial fill_batch(std::int64_t batch) {
        form_.batch = batch;
        Trial trial = try_once(model_, stream_);
        if (!trial.problem.empty() || model_.facts.keeps_state) return trial;
        Values first = run_probe(model_, stream_, 2, probe_seed);
        for (std::vector<float>& values : first) values.resize(values.size() / 2);
        const std::string difference = disagreement(model_, read_values(trial.outputs), first);
        if (difference.empty()) return trial;
        fail(SCONCE_ERROR_MODEL, model_.name, " takes only batches of ", batch,
             ", and an image's answer depends on the others: ", difference, ". Trace it with one image");
    }

    /// A network that fails on [N, C, H, W] shows where it wants the channels, if it runs with them in only one place.
    Trial find_axes(const Trial& failed) {
        std::vector<std::pair<Axes, Trial>> found;
        for (const Axes axes : {Axes::nhwc, Axes::hwc, Axes::chw}) {
            set_axes(axes);
            if (Trial trial = try_once(model_, stream_); trial.problem.empty())
                found.emplace_back(axes, std::move(trial));
        }
        set_axes(Axes::nchw);
        if (found.empty()) return failed;
        if (found.size() > 1 && found.back().first == Axes::chw) {
            refuse(cat(
                "asks for ", failed.problem,
                R"(. It runs on others. Say which it takes in "input", such as "layout": "chw" or "layout": "hwc")"));
        }
        set_axes(found[0].first);
        return found[0].second;
    }

    bool runs_on(std::int64_t width, std::int64_t height) const try {
        const Tensor images = model_.allocate_images(stream_, 1, width, height);
        fill_probe(model_, stream_, {images}, probe_seed);
        const Tensors outputs = model_.network->run({images}, model_.form());
        // With view(-1, n), a classifier takes a larger image for several.
        return model_.recipe.task.list != SCONCE_LIST_CLASSES || outputs.empty() || outputs[0].shape.size() < 2 ||
               outputs[0].shape[0] == 1;
    } catch (const Error& error) {
        if (stream_.device().is_lost()) throw;
        return error.status() == SCONCE_ERROR_OUT_OF_MEMORY;
    }

    /// These sizes keep to any usual stride. A network may also be free along one axis only, or up to its size.
    bool takes_other_sizes() const {
        const std::int64_t width = example_->width;
        const std::int64_t height = example_->height;
        const bool runs = runs_on((width + 1) / 2, (height + 1) / 2) || runs_on(2 * width, height) ||
                          runs_on(width, 2 * height) || runs_on(2 * width, 2 * height);
        stream_.wait();
        stream_.device().trim();
        return runs;
    }

    /// A trace that has its size built in may still run on another, such as one with width and height swapped.
    void check_size() {
        if (!example_ || model_.facts.compiled) return;
        const TaskInfo& task = model_.recipe.task;
        std::string reason =
            task.list == SCONCE_LIST_CLASSES || task.has(gives::tensors) ? "" : model_.facts.built_in_size;
        if (reason.empty() && (!has_example_size() || input_.fit == Fit::none) && !takes_other_sizes())
            reason = "it fails on other sizes";
        if (reason.empty()) return;
        reason = cat("the network has the size ", example_->width, " x ", example_->height, " built in (", reason, ')');
        if (!has_example_size()) refuse(cat("asks for ", input_.width, " x ", input_.height, ", but ", reason));
        form_.width = example_->width;
        form_.height = example_->height;
        form_.why_size_is_fixed = reason;
    }

    LoadedModel& model_;
    Stream& stream_;
    InputRecipe& input_;
    ImageForm& form_;
    std::optional<ExampleImage> example_;
};

}  // namespace

std::optional<ExampleImage> example_image(const NetworkFacts& facts, int channels) {
    const Shape& shape = facts.example;
    constexpr std::int64_t most_channels = 4;
    if (shape.size() == 2 && std::min(shape[0], shape[1]) > most_channels)
        return ExampleImage{Axes::hw, 1, 1, shape[0], shape[1]};
    if (shape.size() != 3 && shape.size() != 4) return std::nullopt;
    const bool batched = shape.size() == 4;
    const std::int64_t batch = batched ? shape[0] : 1;
    const std::span<const std::int64_t> image = std::span(shape).last(3);
    if (image[0] != channels && (image[2] == channels || (image[0] > most_channels && image[2] <= most_channels)))
        return ExampleImage{batched ? Axes::nhwc : Axes::hwc, batch, image[2], image[0], image[1]};
    return ExampleImage{batched ? Axes::nchw : Axes::chw, batch, image[0], image[1], image[2]};
}

Trial settle_input(LoadedModel& model, Stream& stream) {
    model.image_form = {};
    if (model.recipe.input) return InputFinder(model, stream).run();
    Trial trial = try_once(model, stream);
    if (!trial.problem.empty()) fail(SCONCE_ERROR_RECIPE, model.recipe_origin, " asks for ", trial.problem);
    return trial;
}

}  // namespace sconce
