#include "load/starter.hpp"

#include "base/json.hpp"
#include "execute/attempt.hpp"
#include "execute/runner.hpp"
#include "load/input_trial.hpp"
#include "load/meaning.hpp"
#include "preprocess/fit.hpp"
#include "task/definition.hpp"

namespace sconce {
namespace {

using Json = nlohmann::ordered_json;

constexpr int usual_side = 224;
constexpr const char* origin = "a recipe to start from";

struct TaskChoice {
    std::string task, layout;
};

/// The first of the tasks with the best evidence. Nothing if the outputs suit no task but "raw".
std::optional<TaskChoice> guess_task(const Prober& prober) {
    std::optional<TaskChoice> choice;
    Guess::Evidence best = Guess::none;
    for (const TaskInfo& task : task_table) {
        const auto guess = definition_of(task).guess;
        const Guess found = guess != nullptr && !prober.first.empty() ? guess(prober) : Guess();
        if (found.evidence <= best) continue;
        best = found.evidence;
        choice = {std::string(task.name), found.layout};
    }
    return choice;
}

class Starter {
public:
    Starter(LoadedModel& model, Stream& stream) : model_(model), stream_(stream) {}

    void suggest() {
        std::optional<TaskChoice> guess;
        const std::string problem = find_input(guess);
        if (!problem.empty()) return suggest_tensors(problem);
        if (guess) {
            const std::string refusal = offer(recipe_for(*guess));
            if (refusal.empty()) return;
            model_.warn(cat("its outputs look like those of the task \"", guess->task, '"',
                            guess->layout.empty() ? "" : cat(" with the layout ", guess->layout),
                            ", but that needs more than can be guessed: ", refusal));
        }
        if (const std::string refusal = offer(recipe_for({"raw", ""})); !refusal.empty())
            model_.warn("there is no recipe to start from: " + refusal);
    }

private:
    /// Runs `work` with that recipe in force, and returns why it failed.
    template <class Work>
    std::string with_recipe(const Work& work) {
        model_.recipe_origin = origin;
        std::string problem = attempt(stream_.device(), work);
        stream_.wait();
        model_.recipe = {};
        model_.recipe_origin.clear();
        model_.image_form = {};
        model_.has_maps = false;
        return problem;
    }

    /// Sets `input_` to an image that the network runs on. Returns the first problem if there is none.
    std::string find_input(std::optional<TaskChoice>& guess) {
        const std::optional<ExampleImage> example = example_image(model_.facts);
        std::string first_problem;
        for (const int side : {usual_side, 0}) {
            for (const Color color : {Color::rgb, Color::gray}) {
                const InputRecipe input{.width = side, .height = side, .color = color};
                if (example && (side != 0 || (example->channels == 1) != (color == Color::gray))) continue;
                const std::string problem = with_recipe([&] { return try_input(input, guess); });
                if (problem.empty()) return "";
                if (first_problem.empty()) first_problem = problem;
            }
        }
        return first_problem;
    }

    std::string try_input(const InputRecipe& input, std::optional<TaskChoice>& guess) {
        model_.recipe.task = task_info(SCONCE_TASK_DETECT);  // whose outputs keep the most of their shapes
        model_.recipe.input = input;
        if (takes_levels()) model_.recipe.input->std.fill(1.0F / UINT8_MAX);
        const Trial trial = settle_input(model_, stream_);
        if (!trial.problem.empty()) return trial.problem;
        input_ = *model_.recipe.input;
        model_.note_shapes(trial.inputs, trial.outputs);
        guess = guess_task(ModelProber(model_, stream_, trial.outputs));
        return "";
    }

    bool takes_levels() const {
        const Type type = model_.facts.example_type;
        return type != Type::float32 && type != Type::float16 && type != Type::float64;
    }

    /// As the tools that make such networks usually prepare their images.
    Json input_for(const TaskChoice& guess) const {
        const bool gray = input_.color == Color::gray;
        const std::string& layout = guess.layout;
        const char* color = gray ? "gray" : (layout == "yolox" ? "bgr" : "rgb");
        if (layout == "torchvision" && model_.facts.example.empty() && input_.width == usual_side)
            return {{"color", color}, {"fit", "none"}};
        const bool is_yolo = layout.starts_with("yolo") || layout == "end-to-end";
        Json input{{"width", input_.width},
                   {"height", input_.height},
                   {"color", color},
                   {"fit", is_yolo ? "letterbox" : "stretch"},
                   {"resize", is_yolo || layout == "rt-detr" ? "opencv-linear" : "pillow-bilinear"}};
        if (layout == "yolox") input["pad_at"] = "end";
        if (layout == "yolox" || takes_levels()) {
            input["range"] = UINT8_MAX;
        } else if (gray || is_yolo || layout == "rt-detr" || layout == "torchvision") {
            input.update({{"mean", 0}, {"std", 1}});
        } else {
            input.update({{"mean", {0.485, 0.456, 0.406}}, {"std", {0.229, 0.224, 0.225}}});
        }
        return input;
    }

    Json recipe_for(const TaskChoice& guess) const {
        Json recipe{{"format", 1}, {"task", guess.task}, {"input", input_for(guess)}};
        if (!guess.layout.empty()) recipe["output"] = {{"layout", guess.layout}};
        return recipe;
    }

    /// Makes it the starter recipe if the model opens with it and runs a frame. Otherwise returns why not.
    std::string offer(const Json& recipe) {
        return with_recipe([&]() -> std::string {
            model_.recipe = parse_recipe(recipe.dump(), origin);
            const Trial trial = settle_input(model_, stream_);
            if (!trial.problem.empty()) return trial.problem;
            model_.note_shapes(trial.inputs, trial.outputs);
            settle_outputs(model_, stream_, trial.outputs);
            if (model_.recipe.input) run_frame();
            model_.starter_recipe = recipe.dump();
            return "";
        });
    }

    void run_frame() {
        const auto [width, height, guessed] = probe_size(*model_.recipe.input);
        std::vector<std::uint8_t> pixels;
        pixels.reserve(std::size_t{width} * height);
        for (std::int64_t i = 0; i < std::int64_t{width} * height; ++i)
            pixels.push_back(probe_level(i % width, i / width, 0, probe_seed));
        const Frame frame = check_frame({0, SCONCE_PIXEL_MONO8, width, height, {{pixels.data(), pixels.size(), 0}}});
        OwnMemory memory;
        const HostMemory lender = memory.lender();
        Runner runner(model_, stream_);
        try {
            runner.run_some(std::vector{InputView{frame, place(frame, *model_.recipe.input), &lender}}, {});
        } catch (const Error&) {
            stream_.wait();
            throw;
        }
    }

    bool offers_tensors(const Shape& shape, std::size_t count) {
        return offer({{"format", 1}, {"task", "raw"}, {"warm_up", std::vector(count, shape)}}).empty();
    }

    /// For a network that takes no single grey or colour image.
    void suggest_tensors(const std::string& problem) {
        constexpr std::int64_t most_channels = 16;
        const std::size_t count = model_.facts.inputs.size();
        const Shape& example = model_.facts.example;
        const char* way_out = "Wrap it in a module that takes one such image, or give it tensors";
        const char* pair = R"(. If it compares a frame with a good image, add to "input": "reference": {"as": )";
        std::vector<Shape> shapes;
        if (!example.empty()) shapes.push_back(example);
        for (std::int64_t channels = 1; channels <= most_channels; ++channels) {
            for (const std::int64_t side : {usual_side, 256}) shapes.push_back({1, channels, side, side});
        }
        const auto found = std::find_if(shapes.begin(), shapes.end(),
                                        [&](const Shape& shape) { return offers_tensors(shape, count); });
        if (count != 1) {
            std::vector<std::string> names;
            names.reserve(count);
            for (const NetworkFacts::Input& input : model_.facts.inputs) names.push_back(input.name);
            model_.warn(cat("it takes ", count, " inputs (", join(names), "), but a recipe gives one image. ", way_out,
                            count == 2 ? cat(pair, R"("input"})") : ""));
        } else if (found != shapes.end()) {
            model_.warn(
                cat("it takes an input of shape ", shape_text(*found),
                    found->size() == 4 ? cat(", with ", (*found)[1], " channels") : "",
                    ", but a recipe gives an image of 1 or 3 channels. ", way_out,
                    found->size() == 4 && ((*found)[1] == 2 || (*found)[1] == 6) ? cat(pair, R"("channels"})") : ""));
        } else {
            model_.warn("there is no recipe to start from, because it ran on none of the images that were tried: " +
                        problem);
        }
    }

    LoadedModel& model_;
    Stream& stream_;
    InputRecipe input_;
};

}  // namespace

void suggest_recipe(LoadedModel& model, Stream& stream) { Starter(model, stream).suggest(); }

}  // namespace sconce
