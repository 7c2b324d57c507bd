#include "load/engine_choice.hpp"

#include <algorithm>

#include "memory/devices.hpp"

namespace sconce {
namespace {

std::string_view name_of(Precision precision) { return precision_names.at(static_cast<std::size_t>(precision)); }

/// From the smallest image to a full batch of the largest.
BuildOptions::InputRange range_of(const LoadedModel& model, const Shape& probe) {
    if (!model.recipe.input) return {probe, probe, probe};
    const InputRecipe& input = *model.recipe.input;
    Shape least = probe;
    Shape most = probe;
    most[0] = model.settings.batch;
    if (model.image_form.width == 0 && (input.fit == Fit::none || input.pad_to_multiple > 0)) {
        constexpr int usual_stride = 32;
        const std::int64_t side = input.pad_to_multiple > 0 ? input.pad_to_multiple : usual_stride;
        for (const std::size_t axis : {2U, 3U}) least[axis] = std::min(least[axis], side);
    }
    const ImageForm& form = model.image_form;
    return {form.shape_for(least), form.shape_for(most), form.shape_for(most)};
}

}  // namespace

std::string_view precision_name(const LoadedModel& model) {
    return name_of(model.settings.precision == Precision::automatic ? Precision::fp32 : model.settings.precision);
}

void settle_precision(LoadedModel& model) {
    Settings& settings = model.settings;
    const std::optional<Precision> saved = model.facts.precision;
    // settle_tf32() deals with TF32, once the device is known.
    Precision wanted = settings.precision == Precision::tf32 ? Precision::fp32 : settings.precision;
    if (wanted == Precision::automatic) wanted = saved.value_or(Precision::fp32);
    const bool converts = !saved || (saved == Precision::fp32 && settings.engine == EngineKind::tensorrt);
    if (wanted != saved && (!converts || wanted == Precision::int8)) {
        const std::string subject = cat("precision=", name_of(settings.precision), " cannot run ", model.name);
        if (saved && saved != Precision::fp32)
            fail(SCONCE_ERROR_OPTION, subject, ", which was saved in ", name_of(*saved), ". Leave the option out");
        fail(SCONCE_ERROR_OPTION, subject,
             wanted == Precision::int8 ? ", which is no quantised ONNX model" : ", which was saved in fp32",
             ". Export it with: sconce-export ... --out NAME.onnx --precision ", name_of(wanted),
             wanted == Precision::int8 ? " --calibrate FOLDER" : ". Or use engine=tensorrt, which converts it");
    }
    settings.precision = wanted;
    settings.half = wanted != Precision::fp32;
}

void settle_tf32(LoadedModel& model, Precision asked) {
    constexpr int ampere = 80;
    const int device = model.device().index();
    std::string obstacle;
    if (device == cpu_index || cuda_support().gpus.at(static_cast<std::size_t>(device)).capability < ampere) {
        obstacle = cat(model.device().name(), " has no TF32, which needs a GPU of sm_80 or newer");
    } else if (model.facts.tf32 == NetworkFacts::Tf32::no || model.settings.engine == EngineKind::tensorrt) {
        obstacle = "it is for the convolutions of TorchScript, and for ONNX with engine=onnxruntime";
    }
    if (asked == Precision::tf32 && !obstacle.empty())
        fail(SCONCE_ERROR_OPTION, "precision=tf32 cannot run ", model.name, ": ", obstacle, ". Leave the option out");
    const bool by_default = asked == Precision::automatic && model.facts.tf32 == NetworkFacts::Tf32::by_default;
    if (obstacle.empty() && (asked == Precision::tf32 || by_default)) model.settings.precision = Precision::tf32;
}

void compile_engine(LoadedModel& model, const NetworkBuilder& builder, Stream& stream, const Values& plain) {
    if (model.inputs.empty() || (model.recipe.input && probe_size(*model.recipe.input).guessed)) {
        fail(SCONCE_ERROR_RECIPE, "engine=tensorrt builds for a size, and nothing gives that of ", model.name,
             R"(. Give "width" and "height" in a recipe's "input". With "fit": "none" they are the largest)");
    }
    std::vector<BuildOptions::InputRange> ranges;
    for (const Tensor& input : model.inputs) ranges.push_back(range_of(model, input.shape));
    model.tiles.edges = nullptr;  // all tiles then have the one size
    model.network.reset();
    stream.wait();
    stream.device().trim();
    model.set_network(builder.build({stream.device(), model.settings, false, {}, ranges}));

    // A golden sample is the better check, and INT8 has no tolerance without one.
    if (model.golden || !model.settings.self_check || model.settings.precision == Precision::int8) return;
    const std::string difference = disagreement(model, plain, run_probe(model, stream, 1, probe_seed));
    if (difference.empty()) return;
    fail(SCONCE_ERROR_SELF_CHECK, "in ", precision_name(model), ", TensorRT does not give ONNX Runtime's answer for ",
         model.name, ": ", difference, ". Use engine=onnxruntime. The option self_check=off opens it all the same");
}

void check_engines(Pipeline& pipeline) {
    const std::string_view wanted = engine_names.at(static_cast<std::size_t>(pipeline.settings.engine));
    bool is_used = pipeline.settings.engine == EngineKind::automatic;
    for (LoadedModel& model : pipeline.models) {
        is_used |= model.network->engine() == wanted;
        std::vector<std::string> operators;
        for (const auto& [name, places] : model.network->fallbacks()) operators.push_back(cat(name, " (", places, ')'));
        if (!operators.empty()) model.warn(cat("some operators run on a slower provider: ", join(operators)));
    }
    if (is_used) return;
    fail(SCONCE_ERROR_OPTION, "engine=", wanted, " cannot run ", pipeline.name, ", which is for ",
         pipeline.models[0].network->engine(),
         wanted == "libtorch" ? ". Leave the option out"
                              : ". Leave the option out, or export the model with: sconce-export ... --out NAME.onnx");
}

}  // namespace sconce
