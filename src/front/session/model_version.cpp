#include "session/model_version.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/json.hpp"
#include "log/log.hpp"
#include "os/thread.hpp"

namespace sconce {
namespace {

using Lock = std::unique_lock<std::mutex>;

std::atomic<std::uint64_t> last_id{0};

/// The pipeline's own, or else the one that the recipes give.
PixelSize recipe_pixel_size(const message::Opened& opened, const Options& options) {
    if (opened.pipeline && opened.pipeline->pixel_size.is_known()) return opened.pipeline->pixel_size;
    PixelSize found;
    for (const message::StageFacts& stage : opened.stages) {
        found = found.or_else(stage.pixel_size);
        if (stage.pixel_size.or_else(found) == found || options.pixel_size.is_known()) continue;
        fail(SCONCE_ERROR_RECIPE, "the recipe of the stage \"", stage.name, "\" has pixels of ", stage.pixel_size.x,
             " x ", stage.pixel_size.y, " mm, and that of an earlier stage ", found.x, " x ", found.y,
             R"( mm. Give the frame's as "pixel_size" in the pipeline's file)");
    }
    return found;
}

}  // namespace

std::string with_isolation(const std::string& description, const TransportChoice& choice, const Options& options) {
    using Json = nlohmann::ordered_json;
    Json whole = parse_engine_json(description);
    whole["isolation"] = {{"isolated", choice.transport->is_isolated()},
                          {"reason", choice.reason},
                          {"worker", options.worker.empty() ? Json() : Json(options.worker)}};
    return json_text(whole);
}

ModelVersion::ModelVersion(const TransportChoice& choice, StagedModel source, Options options,
                           std::function<void()> on_reroute)
    : id_(++last_id),
      options_(std::move(options)),
      is_isolated_(choice.transport->is_isolated()),
      on_reroute_(std::move(on_reroute)),
      transport_(choice.transport),
      source_(std::move(source)) {
    source_.open.model = id_;
}

std::shared_ptr<ModelVersion> ModelVersion::open(const TransportChoice& choice, StagedModel source,
                                                 const Options& options, std::function<void()> on_reroute) {
    auto made = std::make_shared<ModelVersion>(choice, std::move(source), options, std::move(on_reroute));
    message::Open& open = made->source_.open;
    message::Opened& opened = made->opened_;
    const bool isolated = choice.transport->is_isolated();
    made->connection_ = choice.transport->connection();
    try {
        opened = made->connection_->call(open, made->source_.bytes, {options.open_timeout});
        if (made->source_.inherited_recipe_error && opened.recipe_origin.empty())
            throw Error(*made->source_.inherited_recipe_error);
        opened.pipeline = open.pipeline;
        opened.pixel_size = recipe_pixel_size(opened, options);
        opened.lanes = std::clamp(opened.lanes, 1U, open.settings.lanes);
        opened.description = with_isolation(opened.description, choice, options);
        made->on_gpu_ = opened.device != Settings::cpu;
        const nlohmann::ordered_json description = parse_engine_json(opened.description);
        const auto described = [&](const char* key) {
            return description.contains(key) && description[key].is_string() ? description[key].get<std::string>() : "";
        };
        made->identity_ = std::make_shared<Identity>(Identity{open.name, opened.sha256, opened.recipe_sha256,
                                                              made->on_gpu_ ? cat("cuda:", opened.device) : "cpu",
                                                              described("precision"), described("engine")});
        if (isolated) log::write(SCONCE_LOG_INFO, open.name, " runs in a worker: ", choice.reason);
        open.settings.device = opened.device;
        open.settings.threads = opened.threads;
        const std::span<message::Open> parts = open.stages.empty() ? std::span(&open, 1) : open.stages;
        for (std::size_t i = 0; i < std::min(parts.size(), opened.stages.size()); ++i) {
            parts[i].labels = std::move(opened.stages[i].file_labels);
            parts[i].reference = std::move(opened.stages[i].reference);
        }
        if (!isolated) made->source_ = {nullptr, {}};
        choice.transport->keep(made);
    } catch (...) {
        made->close();
        throw;
    }
    return made;
}

void ModelVersion::load(const std::shared_ptr<Connection>& target) {
    Lock lock(mutex_);
    if (!transport_) return;
    const StagedModel source = source_;
    lock.unlock();
    if (target->call(source.open, source.bytes, {options_.open_timeout}).sha256 != identity_->sha256) {
        // The worker that ended had them mapped, and may have written there.
        target->call(message::Close{{}, id_});
        fail(SCONCE_ERROR_MODEL, "its bytes in memory have been damaged");
    }
    lock.lock();
    const bool closed = !transport_;
    if (!closed) connection_ = target;
    resumed_ = false;
    lock.unlock();
    if (closed) target->call(message::Close{{}, id_});
}

void ModelVersion::resume() noexcept {
    Lock lock(mutex_);
    if (std::exchange(resumed_, true)) return;
    refusal_.reset();
    log::write(SCONCE_LOG_INFO, name(), " serves again");
    lock.unlock();
    on_reroute_();
}

void ModelVersion::refuse_requests(const Error& error, bool for_good) noexcept {
    Lock lock(mutex_);
    if (!failed_) refusal_ = error;
    failed_ |= for_good;
    lock.unlock();
    on_reroute_();
}

bool ModelVersion::is_loaded_in(const Connection& target) {
    const Lock lock(mutex_);
    return connection_.get() == &target;
}

std::shared_ptr<Connection> ModelVersion::connection() {
    const Lock lock(mutex_);
    return connection_ && !connection_->has_ended() ? connection_ : nullptr;
}

std::int32_t ModelVersion::state() {
    const std::shared_ptr<Connection> current = connection();
    const Lock lock(mutex_);
    if (failed_ || written_off_ > 0 || (current && on_gpu_ && current->has_lost_device())) return SCONCE_STATE_FAILED;
    if (current && resumed_) return SCONCE_STATE_SERVING;
    return refusal_ ? SCONCE_STATE_BACKING_OFF : SCONCE_STATE_RESTARTING;
}

ModelVersion::Route ModelVersion::route() noexcept {
    const std::shared_ptr<Connection> current = connection();
    const Lock lock(mutex_);
    if (!transport_) return {nullptr, model_released()};
    return {resumed_ ? current : nullptr, written_off_ > 0 ? hang_ : refusal_};
}

ModelVersion::RunShape ModelVersion::shape_of(const message::Run& run) {
    if (run.frames.empty()) return {};
    return {run.frames.size(), run.frames[0].width, run.frames[0].height};
}

void ModelVersion::add_spares(Operation& request, message::Run& run) {
    const Lock lock(mutex_);
    if (!is_isolated_ || !run.spares.empty() || shape_of(run) != last_shape_) return;
    for (const auto& [span, purpose] : last_used_) {
        const Slice idle = request.lease_idle(span.length, purpose);
        if (idle.buffer) run.spares.push_back({idle.span, purpose});
    }
}

void ModelVersion::note_used(const message::Run& run, std::vector<message::Allocation> used) noexcept {
    const Lock lock(mutex_);
    last_shape_ = shape_of(run);
    last_used_ = std::move(used);
}

void ModelVersion::write_off(const Error& cause) noexcept {
    const Lock lock(mutex_);
    if (written_off_++ > 0) return;
    hang_ = make_error(SCONCE_ERROR_UNAVAILABLE, cause.what(),
                       is_isolated_ ? "" : ". With isolate=off, Sconce cannot stop a network");
}

void ModelVersion::came_back() noexcept {
    const Lock lock(mutex_);
    --written_off_;
}

void ModelVersion::close() noexcept {
    Lock lock(mutex_);
    const std::shared_ptr<Transport> transport = std::move(transport_);
    const StagedModel source = std::exchange(source_, {nullptr, {}});
    const bool is_stuck = written_off_ > 0;
    const std::shared_ptr<Connection> loaded_in = std::exchange(connection_, nullptr);
    lock.unlock();
    if (!transport) return;
    const bool was_last = transport->forget(*this);
    if (!loaded_in || loaded_in->has_ended()) return;
    if (is_stuck && was_last &&
        loaded_in->stop(make_error(SCONCE_ERROR_WORKER_HUNG, "the worker was ended with its last model, which hung")))
        return;
    const auto unload = [transport, loaded_in, id = id_, limit = is_stuck ? options_.watchdog : options_.open_timeout] {
        try {
            loaded_in->call(message::Close{{}, id}, nullptr, {limit});
        } catch (...) {
            // The worker has ended, or never opened the model.
        }
    };
    try {
        is_stuck ? os::start_thread("sconce-close", unload) : unload();
    } catch (...) {
        // With no thread for that, the model stays loaded.
    }
}

}  // namespace sconce
