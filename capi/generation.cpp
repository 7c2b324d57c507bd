#include "generation.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "engine_json.hpp"
#include "log.hpp"

namespace sconce {
namespace {

using Lock = std::unique_lock<std::mutex>;

std::atomic<std::uint64_t> last_id{0};

void finish(Ticket& ticket, const Error& error) {
    ticket.finished({{}, ticket.id(), error.status(), error.what(), {}});
}

Error released() { return {SCONCE_ERROR_CANCELLED, "the model was released"}; }

}  // namespace

std::string with_isolation(const std::string& description, bool isolated, const std::string& reason,
                           const std::string& worker) {
    using Json = nlohmann::ordered_json;
    Json whole = parse_engine_json(description);
    whole["isolation"] = {
        {"isolated", isolated}, {"reason", reason}, {"worker", worker.empty() ? Json() : Json(worker)}};
    return whole.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Generation::Generation(const EngineChoice& choice, Source source, const Options& options)
    : id_(++last_id),
      watchdog_(options.watchdog),
      open_timeout_(options.open_timeout),
      engine_(choice.engine),
      source_(std::move(source)) {
    source_.open.model = id_;
}

std::shared_ptr<Generation> Generation::open(const EngineChoice& choice, Source source, const Options& options) {
    auto made = std::make_shared<Generation>(choice, std::move(source), options);
    message::Open& open = made->source_.open;
    message::Opened& opened = made->opened_;
    const bool isolated = choice.engine->is_isolated();
    made->connection_ = choice.engine->connection();
    opened = made->connection_->call(open, made->source_.bytes, {options.open_timeout});
    try {
        opened.lanes = std::clamp(opened.lanes, 1U, open.settings.lanes);
        opened.description = with_isolation(opened.description, isolated, choice.reason, options.worker);
        made->on_card_ = opened.device != Settings::cpu;
        made->identity_ = std::make_shared<Identity>(Identity{open.name, opened.sha256, opened.recipe_sha256,
                                                              made->on_card_ ? cat("cuda:", opened.device) : "cpu",
                                                              open.settings.half ? "fp16" : "fp32"});
        if (isolated) log::write(SCONCE_LOG_INFO, cat(open.name, " runs in a worker: ", choice.reason));
        open.settings.device = opened.device;
        open.settings.threads = opened.threads;
        const std::span<message::Open> parts = open.stages.empty() ? std::span(&open, 1) : open.stages;
        for (std::size_t i = 0; i < std::min(parts.size(), opened.stages.size()); ++i)
            parts[i].labels = std::move(opened.stages[i].file_labels);
        if (!isolated) made->source_ = {nullptr, {}};
        choice.engine->keep(made);
    } catch (...) {
        made->close();
        throw;
    }
    return made;
}

void Generation::load(const std::shared_ptr<Connection>& target) {
    Lock lock(mutex_);
    if (!engine_) return;
    const Source source = source_;
    lock.unlock();
    if (target->call(source.open, source.bytes, {open_timeout_}).sha256 != identity_->sha256) {
        // The worker that ended had them mapped, and may have written there.
        target->call(message::Close{{}, id_});
        fail(SCONCE_ERROR_MODEL, "its bytes in memory have been damaged");
    }
    lock.lock();
    const bool closed = !engine_;
    if (!closed) connection_ = target;
    resumed_ = false;
    lock.unlock();
    if (closed) target->call(message::Close{{}, id_});
}

void Generation::resume() {
    {
        const Lock lock(mutex_);
        if (resumed_) return;
        resumed_ = true;
        refusal_.reset();
    }
    log::write(SCONCE_LOG_INFO, cat(identity_->name, " serves again"));
    send_held();
}

bool Generation::is_loaded_in(const Connection& target) {
    const Lock lock(mutex_);
    return connection_.get() == &target;
}

std::shared_ptr<Connection> Generation::connection() {
    const Lock lock(mutex_);
    return connection_ && !connection_->has_ended() ? connection_ : nullptr;
}

std::int32_t Generation::state() {
    const std::shared_ptr<Connection> current = connection();
    const Lock lock(mutex_);
    if (failed_ || (current && on_card_ && current->is_spoilt())) return SCONCE_STATE_FAILED;
    if (current && resumed_) return SCONCE_STATE_SERVING;
    return refusal_ ? SCONCE_STATE_BACKING_OFF : SCONCE_STATE_RESTARTING;
}

void Generation::begin() {
    {
        const Lock sending(sending_);
        begun_ = true;
    }
    send_held();
}

void Generation::run(const std::shared_ptr<Ticket>& ticket, message::Run message) {
    if (!message.frames.empty() && !opened_.why_no_frames.empty()) fail(SCONCE_ERROR_RECIPE, opened_.why_no_frames);
    message.model = id_;
    message.ticket = ticket->id();
    const Lock sending(sending_);
    Lock lock(mutex_);
    if (!engine_) throw released();
    if (refusal_) throw Error(*refusal_);
    const std::shared_ptr<Connection> target = resumed_ ? connection_ : nullptr;
    lock.unlock();
    if (!begun_ || !target || !held_.empty() || !target->run(ticket, message, watchdog_))
        held_.push_back({ticket, std::move(message)});
}

void Generation::send_held() {
    const Lock sending(sending_);
    Lock lock(mutex_);
    const std::shared_ptr<Connection> target = resumed_ ? connection_ : nullptr;
    lock.unlock();
    for (; begun_ && target && !held_.empty(); held_.pop_front()) {
        try {
            if (!target->run(held_.front().ticket, held_.front().message, watchdog_)) return;
        } catch (...) {
            finish(*held_.front().ticket, current_error());
        }
    }
}

void Generation::fail_held(const Error& error) {
    const Lock sending(sending_);
    for (const Held& held : std::exchange(held_, {})) finish(*held.ticket, error);
}

void Generation::turn_away(const Error& error, bool for_good) {
    {
        const Lock lock(mutex_);
        if (!failed_) refusal_ = error;
        failed_ |= for_good;
    }
    fail_held(error);
}

bool Generation::withdraw(std::uint64_t ticket, const Error& error, bool wait) {
    {
        const Lock sending(sending_);
        const auto found =
            std::find_if(held_.begin(), held_.end(), [&](const Held& held) { return held.ticket->id() == ticket; });
        if (found != held_.end()) {
            const std::shared_ptr<Ticket> taken = found->ticket;
            held_.erase(found);
            finish(*taken, error);
            return true;
        }
    }
    const std::shared_ptr<Connection> target = connection();
    if (!target) return false;
    const message::Withdraw message{{}, id_, ticket, error.status(), error.what()};
    try {
        if (wait) return target->call(message, nullptr, {std::chrono::seconds(2), false});
        target->post(message);
    } catch (const Error&) {
        // The model has closed or its worker has ended, and either finishes the request.
    }
    return false;
}

std::shared_ptr<void> Generation::use() {
    {
        const Lock lock(mutex_);
        ++users_;
    }
    return {nullptr, [this](void* /*nothing*/) {
                const Lock lock(mutex_);
                if (--users_ == 0) unused_.notify_all();
            }};
}

void Generation::wait_until_unused() {
    Lock lock(mutex_);
    unused_.wait(lock, [&] { return users_ == 0; });
}

void Generation::close() {
    Lock lock(mutex_);
    const std::shared_ptr<Engine> engine = std::move(engine_);
    const Source source = std::exchange(source_, {nullptr, {}});
    lock.unlock();
    if (!engine) return;
    engine->forget(*this);
    fail_held(released());
    try {
        // Requests that run have their own watchdog.
        if (const auto target = connection())
            target->call(message::Close{{}, id_}, nullptr, {watchdog_ + open_timeout_});
    } catch (const Error&) {
        // The worker has ended, and the model with it.
    }
    lock.lock();
    connection_.reset();
}

}  // namespace sconce
