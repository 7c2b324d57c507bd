#include "session/model_session.hpp"

#include <utility>

#include "log/log.hpp"
#include "os/process.hpp"
#include "session/pictures.hpp"

namespace sconce {
namespace {

using Lock = std::unique_lock<std::mutex>;

constexpr Timeout brief_wait{std::chrono::seconds(2), false};

void log_rules(const ModelVersion& version, const rules::Rules* rules) {
    const std::string& name = version.name();
    if (rules == nullptr) return log::write(SCONCE_LOG_INFO, name, " now has no rules");
    log::write(SCONCE_LOG_INFO, name, " now has the rules of revision ", rules->revision, ": ", rules->json);
}

void log_warnings(const ModelVersion& version, const rules::Rules* rules) noexcept try {
    if (rules == nullptr) return;
    for (const std::string& warning : rules::warnings_about(*rules))
        log::write(SCONCE_LOG_WARNING, version.name(), ": ", warning);
} catch (const std::bad_alloc&) {
    log::count_dropped_line();
}

void log_changeover(const ModelVersion& last, const ModelVersion& next, const rules::Rulebook& rulebook) {
    const std::string& recipe = next.opened().recipe_origin;
    const rules::Rules* rules = rulebook.in_force().get();
    log::write(SCONCE_LOG_INFO, next.name(), " has replaced ", last.name(), ". Its SHA-256 is ",
               next.identity()->sha256, ", its recipe is ", recipe.empty() ? "none" : recipe.c_str(),
               ", and its rules are ", rules == nullptr ? "none" : (rulebook.is_live() ? "live" : "the recipe's"));
    log_rules(next, rules);
}

}  // namespace

ModelSession::ModelSession(const Options& options, const Read& read)
    : pool_(std::make_shared<BufferPool>(options.pinned_limit)),
      scheduler_(std::make_shared<Scheduler>(options.when_full)) {
    StagedModel source = read(options);
    if (!options.save_failed.empty())
        recorder_ = std::make_shared<FrameRecorder>(options.save_failed, options.save_failed_limit);
    choice_ = choose_transport(options);
    scheduler_->start();
    try {
        if (recorder_) recorder_->start();
        install(options, std::move(source));
    } catch (...) {
        if (recorder_) recorder_->close();
        throw;
    }
    earlier_restarts_ = choice_.transport->history().restarts;
}

std::shared_ptr<ModelVersion> ModelSession::install(Options options, StagedModel source) {
    const std::string name = source.open.name;
    const std::string inherited = source.open.recipe_is_inherited ? source.open.recipe_origin : "";
    std::shared_ptr<ModelVersion> next;
    try {
        next = ModelVersion::open({transport(), choice_.reason}, std::move(source), options,
                                  [weak = std::weak_ptr(scheduler_)] {
                                      if (const std::shared_ptr<Scheduler> scheduler = weak.lock())
                                          scheduler->rerouted();
                                  });
        // A recipe file that this model has not taken is of no later product either.
        if (options.recipe_is_inherited && (inherited.empty() || next->opened().recipe_origin != inherited))
            options.recipe.clear();
        const Lock lock(product_mutex_);
        rules::Rulebook rulebook = rulebook_.for_model({next, &next->opened()}, options);
        std::shared_ptr<ModelVersion> last = scheduler_->change({next, rulebook.in_force()}).version;

        // Nothing can fail from here on.
        if (last) log_changeover(*last, *next, rulebook);
        if (rulebook_.is_live() && !rulebook.is_live() && !options.rules)
            log::write(SCONCE_LOG_WARNING, name, ": its own rules replace the live rules of the last model");
        if (rulebook.overrides_recipe())
            log::write(SCONCE_LOG_WARNING, name, ": live rules stand in for the different ones in its recipe");
        if (recorder_ && !rulebook.in_force())
            log::write(SCONCE_LOG_WARNING, name, " has no rules, so save_failed keeps only frames that give errors");
        log_warnings(*next, rulebook.in_force().get());
        rulebook_ = std::move(rulebook);
        options_ = std::move(options);
        return last;
    } catch (...) {
        if (next) next->close();
        log::write(SCONCE_LOG_ERROR, "cannot open ", name, ": ", current_error().what());
        throw;
    }
}

void ModelSession::replace(std::string_view changes, const char* rules, const Read& read) {
    const Lock one_at_a_time(swapping_);
    Options options = change_options(options_, changes);
    if (rules != nullptr) {
        if (options.rules) fail(SCONCE_ERROR_OPTION, "rules are given both as an argument and in the options");
        options.rules_text = rules;
    }
    StagedModel source = read(options);
    const std::shared_ptr<ModelVersion> last = install(std::move(options), std::move(source));
    ++swaps_;
    scheduler_->wait_until_unused(*last);
    last->close();
}

std::uint64_t ModelSession::set_rules(const char* json) {
    const Lock lock(product_mutex_);
    rules::Rulebook rulebook = rulebook_.with(json);
    const Product next{version(), rulebook.in_force()};
    const Product last = scheduler_->change(next);
    rulebook_ = std::move(rulebook);
    const std::uint64_t revision = next.rules ? next.rules->revision : 0;
    if (revision == (last.rules ? last.rules->revision : 0)) return revision;
    log_rules(*next.version, next.rules.get());
    log_warnings(*next.version, next.rules.get());
    return revision;
}

std::shared_ptr<Transport> ModelSession::transport() {
    const Lock lock(mutex_);
    if (!choice_.transport) throw model_released();
    return choice_.transport;
}

std::shared_ptr<InferenceRequest> ModelSession::new_request(std::vector<std::uint64_t> tags) {
    return std::make_shared<InferenceRequest>(pool_, scheduler_, recorder_, std::move(tags));
}

InferenceRequest::Results ModelSession::run(std::span<const sconce_frame> frames) {
    std::vector<std::uint64_t> tags;
    tags.reserve(frames.size());
    for (const sconce_frame& frame : frames) tags.push_back(frame.tag);
    const std::shared_ptr<InferenceRequest> request = new_request(std::move(tags));
    return request->run([&](message::Run& /*run*/) {
        for (const sconce_frame& frame : frames) request->add_frame(frame);
    });
}

std::shared_ptr<Result> ModelSession::run_encoded(std::span<const std::byte> file, std::uint32_t flags,
                                                  std::uint64_t tag) {
    const std::shared_ptr<InferenceRequest> request = new_request({tag});
    const auto fill = [&](message::Run& /*run*/) {
        if (file.size() > max_image_bytes) {
            fail(SCONCE_ERROR_IMAGE, "the file holds ", size_text(file.size()), ", above the limit of ",
                 size_text(max_image_bytes));
        }
        const message::Opened& opened = request->product().version->opened();
        if (opened.decode_gray) flags |= SCONCE_DECODE_GRAY;
        if (opened.decode_window) flags |= SCONCE_DECODE_WINDOW;
        sconce_frame frame = decode(*transport()->connection(), request, request->stage(file), flags, nullptr);
        frame.tag = tag;
        request->add_frame(frame, request->slice_holding(frame.planes[0].data));
    };
    return request->run(fill).at(0);
}

std::shared_ptr<Result> ModelSession::run_tensors(std::span<const sconce_tensor> tensors, std::uint64_t tag) {
    const std::shared_ptr<InferenceRequest> request = new_request({tag});
    const auto fill = [&](message::Run& run) {
        run.tag = tag;
        for (const sconce_tensor& tensor : tensors) {
            const std::span bytes(static_cast<const std::byte*>(tensor.data), static_cast<std::size_t>(tensor.size));
            run.tensors.push_back({"", static_cast<Type>(tensor.type), Shape(tensor.shape, tensor.shape + tensor.rank),
                                   request->stage(bytes)});
        }
    };
    return request->run(fill).at(0);
}

void ModelSession::self_check() {
    new_request({0})->run([](message::Run& run) { run.self_check = true; });
}

void ModelSession::drain(std::uint64_t timeout_us) {
    const Scheduler::Drained drained = scheduler_->drain(timeout_us, !InferenceRequest::is_in_callback());
    const std::string after = cat(" after ", static_cast<double>(timeout_us) / 1e6, " s");
    if (drained.cancelled_tags.empty()) {
        if (drained.callbacks_returned) return;
        fail(SCONCE_ERROR_TIMEOUT, "every request has ended, but a completion callback had not returned", after);
    }
    const std::string text = InferenceRequest::tagged(
        drained.cancelled_tags,
        cat("frames that had not ended", after, " were cancelled: ", drained.cancelled_tags.size()));
    log::write(SCONCE_LOG_WARNING, version()->name(), ": ", text);
    fail(SCONCE_ERROR_TIMEOUT, text);
}

Slice ModelSession::lend(std::uint64_t size) {
    if (size == 0) fail(SCONCE_ERROR_ARGUMENT, "a buffer of 0 bytes cannot be lent");
    Slice slice = pool_->take(size, Purpose::lent);
    const std::shared_ptr<ModelVersion> current = version();
    if (const std::shared_ptr<Connection> connection = current->connection()) {
        const auto operation = std::make_shared<Operation>();
        try {
            connection->call(message::Pin{{}, current->id(), operation->hold(slice).span}, operation);
        } catch (const Error&) {
            // A restart or a swap came between. Its first frame pins it.
        }
    }
    return slice;
}

void ModelSession::trim() {
    pool_->trim();
    os::return_free_memory();
    const std::shared_ptr<ModelVersion> current = version();
    try {
        if (const std::shared_ptr<Connection> connection = current->connection())
            connection->call(message::Trim{{}, current->id()});
    } catch (const Error&) {
        if (version() == current) throw;  // otherwise a swap has freed all that it had
    }
}

EngineUsage ModelSession::engine_usage() {
    // A swap may close the version under the call, and then there is a newer one to ask.
    for (std::shared_ptr<ModelVersion> asked, current; (current = version()) != asked; asked = current) {
        const std::shared_ptr<Connection> connection = current->connection();
        if (!connection) continue;
        try {
            EngineUsage usage = connection->call(message::Usage{{}, current->id()}, nullptr, brief_wait);
            if (!transport()->is_isolated()) usage.process = {};
            return usage;
        } catch (const Error&) {
            // The counts matter most just when the engine is in trouble.
        }
    }
    return {};
}

sconce_statistics ModelSession::statistics() {
    const EngineUsage engine = engine_usage();
    const DeviceUsage& device = engine.device;
    const PoolUsage pinned = pool_->usage();
    sconce_statistics all = scheduler_->statistics();
    all.pinned_bytes = pinned.bytes;
    all.pinned_in_use = pinned.in_use;
    all.pinned_allocations = pinned.allocations;
    all.pool_bytes = device.pool.bytes;
    all.pool_in_use = device.pool.in_use;
    all.pool_peak = device.pool.peak;
    all.pool_allocations = device.pool.allocations;
    all.pool_limit = device.pool.limit;
    all.card_used = device.card_used;
    all.card_total = device.card_total;
    all.process_bytes = os::process_usage().resident_bytes;
    all.worker_bytes = engine.process.resident_bytes;
    return all;
}

sconce_health ModelSession::health() {
    const EngineUsage usage = engine_usage();
    const os::ProcessUsage host = os::process_usage();
    sconce_health health = scheduler_->health();
    const Transport::History history = transport()->history();
    health.worker_id = history.process_id;
    health.restarts = history.restarts - earlier_restarts_;
    health.last_fault = health.restarts > 0 ? history.last_fault : SCONCE_OK;
    health.swaps = swaps_;
    health.pinned_bytes = pool_->usage().bytes;
    health.pool_bytes = usage.device.pool.bytes;
    health.process_bytes = host.resident_bytes;
    health.worker_bytes = usage.process.resident_bytes;
    health.threads = host.threads + usage.process.threads;
    health.descriptors = host.descriptors + usage.process.descriptors;
    return health;
}

void ModelSession::close() noexcept {
    Lock lock(mutex_);
    const std::shared_ptr<Transport> until_all_have_ended = std::move(choice_.transport);
    lock.unlock();
    if (!until_all_have_ended) return;
    scheduler_->close();
    version()->close();
    if (recorder_) recorder_->close();
    if (!InferenceRequest::is_in_callback()) scheduler_->wait_for_callbacks();
    pool_->close();
}

}  // namespace sconce
