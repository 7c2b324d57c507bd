#include "model.hpp"

#include <cmath>
#include <utility>

#include "log.hpp"
#include "os/process.hpp"
#include "request.hpp"

namespace sconce {
namespace {

using Lock = std::unique_lock<std::mutex>;

constexpr Patience for_a_glance{std::chrono::seconds(2), false};

std::shared_ptr<Generation> open_logged(const EngineChoice& choice, Source source, const Options& options) {
    const std::string name = source.open.name;
    try {
        return Generation::open(choice, std::move(source), options);
    } catch (const Error& error) {
        log::write(SCONCE_LOG_ERROR, cat("cannot open ", name, ": ", error.what()));
        throw;
    }
}

/// Closes the generation if the rules do not suit it.
line::Rulebook rules_for(const std::shared_ptr<Generation>& generation, const line::Rulebook& last,
                         const Options& options) {
    const std::string& name = generation->identity()->name;
    try {
        line::Rulebook next = last.for_model({generation, &generation->opened()}, options.rules);
        if (next.overrides_recipe())
            log::write(SCONCE_LOG_WARNING, cat(name, ": live rules stand in for the different ones in its recipe"));
        if (!options.save_failed.empty() && !next.in_force())
            log::write(SCONCE_LOG_WARNING,
                       cat(name, " has no rules, so save_failed keeps only frames that give errors"));
        return next;
    } catch (...) {
        generation->close();
        log::write(SCONCE_LOG_ERROR, cat("cannot open ", name, ": ", current_error().what()));
        throw;
    }
}

/// By nearest rank.
double percentile(const std::vector<double>& sorted, double share) {
    return sorted.empty() ? 0
                          : sorted[static_cast<std::size_t>(std::ceil(share * static_cast<double>(sorted.size()))) - 1];
}

}  // namespace

Model::Model(const Options& options, const Read& read)
    : pool_(std::make_shared<BufferPool>(options.pinned_limit)), admission_(0, options.when_full), options_(options) {
    Source source = read(options);
    if (!options.save_failed.empty())
        failed_frames_ = std::make_unique<line::FailedFrames>(options.save_failed, options.save_failed_limit);
    choice_ = choose_engine(options);
    generation_ = open_logged(choice_, std::move(source), options);
    rulebook_ = rules_for(generation_, {}, options);
    options_.rules.reset();
    earlier_restarts_ = choice_.engine->history().restarts;
    admission_.resize(options.queue + generation_->opened().lanes);
    generation_->begin();
}

void Model::replace(std::string_view changes, const Read& read) {
    const Lock one_at_a_time(swapping_);
    const Options options = change_options(options_, changes);
    const std::shared_ptr<Generation> next = open_logged({engine(), choice_.reason}, read(options), options);
    Lock ruling(ruling_);
    line::Rulebook rulebook = rules_for(next, rulebook_, options);
    Lock lock(mutex_);
    if (!choice_.engine) {
        lock.unlock();
        next->close();
        fail(SCONCE_ERROR_CANCELLED, "the model was released");
    }
    const std::shared_ptr<Generation> last = std::exchange(generation_, next);
    rulebook_ = std::move(rulebook);
    ++swaps_;
    lock.unlock();
    ruling.unlock();
    options_ = options;
    options_.rules.reset();

    // New requests wait behind the old ones, so results keep their order and the two never need memory at once.
    last->wait_until_unused();
    admission_.resize(options.queue + next->opened().lanes);
    next->begin();
    last->close();
    log::write(SCONCE_LOG_INFO, cat(next->identity()->name, " has replaced ", last->identity()->name));
}

std::shared_ptr<Generation> Model::generation() {
    const Lock lock(mutex_);
    return generation_;
}

std::tuple<std::shared_ptr<Generation>, std::shared_ptr<void>, std::shared_ptr<const line::Rules>>
Model::use_generation() {
    const Lock lock(mutex_);
    return {generation_, generation_->use(), rulebook_.in_force()};
}

std::uint64_t Model::set_rules(const char* json) {
    const Lock ruling(ruling_);
    const std::shared_ptr<const line::Rules> last = rulebook_.in_force();
    line::Rulebook rulebook = rulebook_.with(json);
    const std::shared_ptr<const line::Rules> next = rulebook.in_force();
    const std::uint64_t revision = next ? next->revision : 0;
    if (revision != (last ? last->revision : 0)) {
        log::write(SCONCE_LOG_INFO, cat(generation()->identity()->name, " now has ",
                                        next ? cat("the rules of revision ", revision, ": ", next->json) : "no rules"));
    }
    const Lock lock(mutex_);
    rulebook_ = std::move(rulebook);
    return revision;
}

std::shared_ptr<const line::Rules> Model::rules() {
    const Lock lock(mutex_);
    return rulebook_.in_force();
}

std::shared_ptr<Engine> Model::engine() {
    const Lock lock(mutex_);
    if (!choice_.engine) fail(SCONCE_ERROR_CANCELLED, "the model was released");
    return choice_.engine;
}

Slice Model::lend(std::uint64_t size) {
    if (size == 0) fail(SCONCE_ERROR_ARGUMENT, "a buffer of 0 bytes cannot be lent");
    Slice slice = pool_->take(size, Purpose::lent);
    const std::shared_ptr<Generation> current = generation();
    if (const std::shared_ptr<Connection> connection = current->connection()) {
        const auto ticket = std::make_shared<Ticket>();
        try {
            connection->call(message::Pin{{}, current->id(), ticket->hold(slice).span}, ticket);
        } catch (const Error&) {
            // A restart or a swap came between. Its first frame pins it.
        }
    }
    return slice;
}

void Model::trim() {
    pool_->trim();
    os::return_free_memory();
    const auto [current, in_use, ruled_by] = use_generation();
    if (const std::shared_ptr<Connection> connection = current->connection())
        connection->call(message::Trim{{}, current->id()});
}

EngineUsage Model::engine_usage() {
    // A swap may close the generation under the call, and then there is a newer one to ask.
    for (std::shared_ptr<Generation> asked, current; (current = generation()) != asked; asked = current) {
        const std::shared_ptr<Connection> connection = current->connection();
        if (!connection) continue;
        try {
            EngineUsage usage = connection->call(message::Usage{{}, current->id()}, nullptr, for_a_glance);
            if (!engine()->is_isolated()) usage.process = {};
            return usage;
        } catch (const Error&) {
            // The counts matter most just when the engine is in trouble.
        }
    }
    return {};
}

sconce_statistics Model::statistics() { return statistics(engine_usage(), os::process_usage()); }

sconce_statistics Model::statistics(const EngineUsage& engine, const ProcessUsage& host) {
    const DeviceUsage& device = engine.device;
    const PoolUsage pinned = pool_->usage();
    sconce_statistics all = admission_.counts();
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
    all.process_bytes = host.resident_bytes;
    all.worker_bytes = engine.process.resident_bytes;
    return all;
}

sconce_health Model::health() {
    const EngineUsage usage = engine_usage();
    const ProcessUsage host = os::process_usage();
    const sconce_statistics all = statistics(usage, host);
    const std::vector<double> latencies = admission_.latencies();
    const std::int32_t state = generation()->state();
    const Engine::History history = engine()->history();
    const std::uint32_t restarts = history.restarts - earlier_restarts_;
    const Lock lock(mutex_);
    return {.struct_size = 0,
            .state = state,
            .worker_id = history.process_id,
            .restarts = restarts,
            .last_fault = restarts > 0 ? history.last_fault : SCONCE_OK,
            .swaps = swaps_,
            .p50_ms = percentile(latencies, 0.5),
            .p95_ms = percentile(latencies, 0.95),
            .p99_ms = percentile(latencies, 0.99),
            .max_ms = percentile(latencies, 1),
            .submitted = all.submitted,
            .completed = all.completed,
            .failed = all.failed,
            .in_flight = all.in_flight,
            .pinned_bytes = all.pinned_bytes,
            .pool_bytes = all.pool_bytes,
            .process_bytes = all.process_bytes,
            .worker_bytes = all.worker_bytes,
            .threads = host.threads + usage.process.threads,
            .descriptors = host.descriptors + usage.process.descriptors};
}

void Model::released() {
    admission_.close();
    Lock lock(mutex_);
    const std::shared_ptr<Engine> until_all_have_ended = std::move(choice_.engine);
    const std::shared_ptr<Generation> last = generation_;
    lock.unlock();
    last->close();
    admission_.wait_until_all_ended();
    if (failed_frames_) failed_frames_->close();
    Request::wait_for_callbacks();
    pool_->close();
}

}  // namespace sconce
