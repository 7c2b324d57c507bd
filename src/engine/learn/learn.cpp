#include "learn/learn.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <utility>

#include "base/sha256.hpp"
#include "execute/host_link.hpp"
#include "learn/coreset.hpp"
#include "learn/likeness.hpp"
#include "learn/report.hpp"
#include "load/opening.hpp"
#include "os/process.hpp"

namespace sconce::learn {
namespace {

using Json = nlohmann::ordered_json;

std::string pixels_hash(const Frame& frame) {
    std::vector<std::byte> pixels(frame.planes[0].packed_bytes());
    frame.planes[0].pack_into(pixels.data());
    return cat(frame.width, ' ', sha256(pixels));
}

class Learner {
public:
    explicit Learner(const message::Learn& request)
        : request_(request), settings_(request.settings), samples_(find_samples(request.folder)) {}

    message::Learned run() {
        read_backbone();
        open_draft();
        gather_patches();
        if (!settings_.keep_all) check_one_product(learned_samples(samples_), request_.folder);

        // Defective parts hide each other, so the scores are made again without those that were found.
        constexpr int most_rounds = 3;
        hold_out();
        for (int round = 0; round < most_rounds && !settings_.keep_all && leave_out_suspects(); ++round) hold_out();
        const Thresholds thresholds = choose_thresholds(learned_samples(samples_), settings_.false_rejects);

        contents_.bank = store_->coreset(bank_size(), [&](std::size_t i) { return samples_[i].is_learned(); });
        contents_.heat = {thresholds.floor, 1 / (thresholds.find - thresholds.floor)};
        draft_->network().replace_bank(contents_.bank, contents_.heat);
        contents_.attachments = draft_->golden_sample();
        const double grow_threshold = std::round(thresholds.heat(thresholds.outline) * 100.0) / 100;
        contents_.attachments[embedded_recipe_name] = final_recipe(grow_threshold).dump(2);

        const Json summary = summarize(thresholds, grow_threshold);
        return {pack(), json_text(summary), report_html(summary, samples_, thresholds, *draft_)};
    }

private:
    /// Opens it as the model that it is, which runs its self-check, and takes its input from its recipe.
    void read_backbone() {
        message::Open open = request_.backbone;
        open.settings.rewrites = false;
        Pipeline pipeline;
        const std::unique_ptr<Stream> stream = prepare_pipeline(open, pipeline);
        const LoadedModel& model = pipeline.models[0];
        if (pipeline.recipe || !model.recipe.input || model.recipe.task.id != SCONCE_TASK_RAW ||
            model.facts.keeps_state) {
            fail(SCONCE_ERROR_MODEL, open.name,
                 " is no backbone: that gives feature maps, and has a recipe with the task \"raw\" and an ",
                 "\"input\". Make one with: sconce-export backbone resnet18.a1_in1k --out backbone.pt");
        }
        if (model.recipe.input->reference != Reference::none)
            fail(SCONCE_ERROR_MODEL, open.name, " takes a reference image, and a backbone takes only the frame");
        const std::span<const std::byte> bytes = front::bytes_of(open.file);
        contents_.backbone_name = open.name;
        contents_.backbone = {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
        contents_.channels = patchcore::patch_channels(model.outputs);
        if (sha256(bytes) != model.sha256) {
            fail(SCONCE_ERROR_MODEL, open.name,
                 " keeps its weights in other files, and a learned model is a single file. ",
                 "Save the backbone without external data");
        }

        const Json own = Json::parse(model.recipe.json);
        recipe_ = {{"format", 1}, {"task", "anomaly"}, {"input", own.at("input")}};
        if (own.contains("quantized_engine")) recipe_["quantized_engine"] = own["quantized_engine"];
        Json& input = recipe_["input"];
        if (settings_.width > 0) input.update({{"width", settings_.width}, {"height", settings_.height}});
        if (settings_.width > 0 || settings_.tiles) input.erase("short_side");
        if (settings_.tiles) input["fit"] = "tile";
        if (settings_.tiles) input.erase("resize");
    }

    Span pack() const {
        const std::string file = pack_patchcore(contents_);
        const HostBuffer buffer = front::lease(request_.operation, file.size(), Purpose::scratch);
        std::memcpy(buffer.bytes.data(), file.data(), file.size());
        return buffer.span;
    }

    /// Its memory bank is one patch of zeros, and no heat reaches its threshold.
    void open_draft() {
        Json recipe = recipe_;
        recipe["output"] = {{"threshold", 1e9}, {"regions", false}};
        contents_.bank.resize(static_cast<std::size_t>(contents_.channels));
        contents_.attachments[embedded_recipe_name] = recipe.dump();
        message::Open open;
        open.name = request_.model_name;
        open.file = pack();
        open.settings = request_.backbone.settings;
        open.settings.regions.reset();
        open.settings.mask.reset();
        draft_.emplace(open);
    }

    void gather_patches() {
        store_.emplace(contents_.channels, samples_.size());
        std::map<std::string, std::string> names_by_hash;
        for (std::size_t i = 0; i < samples_.size(); ++i) {
            GoodImage& sample = samples_[i];
            front::log(SCONCE_LOG_INFO, cat("reading image ", i + 1, " of ", samples_.size(), ": ", sample.name));
            try {
                std::shared_ptr<void> owner;
                const Frame frame = draft_->read(sample, owner);
                if (const auto [same, is_new] = names_by_hash.emplace(pixels_hash(frame), sample.name); !is_new) {
                    sample.leave_out(GoodImage::Status::duplicate,
                                     "it is a duplicate, with the same pixels as " + same->second);
                    continue;
                }
                take_patches(frame, i);
            } catch (const Error& error) {
                const sconce_status status = error.status();
                if (status != SCONCE_ERROR_FILE && status != SCONCE_ERROR_IMAGE && status != SCONCE_ERROR_FRAME)
                    fail(status, sample.name, ": ", error.what());
                sample.leave_out(GoodImage::Status::unreadable, cat("it cannot be read: ", error.what()));
            }
        }
        check_count(samples_, request_.folder);
    }

    void take_patches(const Frame& frame, std::size_t index) {
        // At a new size of image, tiling tries the network on made-up pictures, which must not be learned.
        const std::pair size(frame.width, frame.height);
        if (draft_->model().is_tiled() && std::exchange(last_size_, size) != size)
            draft_->score(frame, samples_[index]);
        Describer describer;
        draft_->score(frame, samples_[index], [&](const Tensor& patches) {
            const std::vector<float> values = std::move(read_values({patches})[0]);
            describer.add(values, patches.shape);
            store_->add(index, values);
        });
        describer.finish(samples_[index]);
    }

    /// A twentieth of all patches finds as much as PatchCore's usual tenth, in half the time.
    std::size_t bank_size() const {
        return settings_.patches > 0 ? settings_.patches : std::clamp<std::size_t>(store_->seen() / 20, 1024, 4096);
    }

    /// Scores each sample by a memory bank that was made without its fold.
    void hold_out() {
        folds_ = assign_folds(learned_samples(samples_));
        for (std::size_t fold = 0; fold < folds_; ++fold) {
            front::log(SCONCE_LOG_INFO, cat("holding out group ", fold + 1, " of ", folds_));
            const auto is_used = [&](std::size_t i) { return samples_[i].is_learned() && samples_[i].fold != fold; };
            draft_->network().replace_bank(store_->coreset(bank_size(), is_used), {});
            for (GoodImage* sample : learned_samples(samples_)) {
                std::shared_ptr<void> owner;
                if (sample->fold == fold) draft_->score(draft_->read(*sample, owner), *sample);
            }
        }
    }

    /// A defect that was learned would pass for good ever after. Returns whether there were any.
    bool leave_out_suspects() {
        const std::vector<GoodImage*> learned = learned_samples(samples_);
        const float limit = suspect_limit(learned);
        for (GoodImage* sample : learned) {
            if (sample->score <= limit) continue;
            sample->leave_out(
                GoodImage::Status::suspect,
                "a place in it is unlike all other parts, as a defect is. If the part is good, add more like it, "
                "or learn with --keep-all (the option keep_all=on)");
        }
        check_count(samples_, request_.folder);
        return learned_samples(samples_).size() < learned.size();
    }

    Json final_recipe(double grow_threshold) const {
        Json recipe = recipe_;
        recipe["output"] = {{"threshold", 1}, {"grow_threshold", grow_threshold}};
        const auto millimetres = [](double side) {
            std::array<char, 64> digits{};
            return std::string(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), side,
                                                            std::chars_format::fixed)
                                                  .ptr) +
                   "mm";
        };
        if (settings_.pixel_size.is_known())
            recipe["pixel_size"] = {{"x", millimetres(settings_.pixel_size.x)},
                                    {"y", millimetres(settings_.pixel_size.y)}};
        // A region says where. But a peak may fall between the pixels of a very small frame, and the score does not
        // miss it.
        const Json any_anomaly = Json::parse(
            R"({"fail_if": [{"name": "anomaly"}, {"name": "anomaly score", "anomaly_score": {"above": 1}}]})");
        recipe["rules"] = settings_.rules.empty() ? any_anomaly : Json::parse(settings_.rules);
        return recipe;
    }

    Json summarize(const Thresholds& thresholds, double grow_threshold) {
        const std::vector<GoodImage*> learned = learned_samples(samples_);
        const InputRecipe& input = draft_->model().recipe.input.value();
        return {{"model", request_.model_name},
                {"folder", request_.folder},
                {"backbone", contents_.backbone_name},
                {"device", draft_->model().device().name()},
                {"width", input.width},
                {"height", input.height},
                {"tiles", input.fit == Fit::tile},
                {"patches", std::ssize(contents_.bank) / contents_.channels},
                {"threshold", 1},
                {"grow_threshold", grow_threshold},
                {"learned", learned.size()},
                {"folds", folds_},
                {"held_out_rejected",
                 std::ranges::count_if(learned, [&](const GoodImage* one) { return one->score > thresholds.find; })},
                {"images", samples_json(samples_, thresholds)}};
    }

    const message::Learn& request_;
    const message::LearnSettings& settings_;
    GoodImages samples_;
    Json recipe_;
    PatchCoreContents contents_;
    std::optional<DraftModel> draft_;
    std::optional<PatchStore> store_;
    std::pair<std::uint32_t, std::uint32_t> last_size_;
    std::size_t folds_ = 0;
};

}  // namespace
}  // namespace sconce::learn

namespace sconce {

message::Learned learn_model(const message::Learn& request) {
    const auto work = [&] {
        os::prepare_thread("sconce-learn");
        os::set_thread_priority(request.backbone.settings.priority);
        return learn::Learner(request).run();
    };
    // Not std::async, whose threads MSVC uses again: a back end keeps state for each thread.
    std::packaged_task<message::Learned()> task(work);
    std::future<message::Learned> learned = task.get_future();
    std::thread(std::move(task)).join();
    return learned.get();
}

}  // namespace sconce
