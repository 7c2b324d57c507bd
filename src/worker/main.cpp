// sconce-worker: the engine in a process of its own. It passes messages between its parent and the engine.
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <future>
#include <map>
#include <thread>

#include "base/immortal.hpp"
#include "os/child.hpp"
#include "os/library.hpp"
#include "os/process.hpp"
#include "protocol/engine_library.hpp"
#include "protocol/envelope.hpp"

namespace sconce {
namespace {

using message::Kind;
using message::Nothing;

/// The reading thread never writes and never waits, so the host can always write, and the two cannot deadlock.
class Relay {
public:
    void serve(std::unique_ptr<os::Parent> parent) {
        parent_ = std::move(parent);
        std::thread([this] { run_deferred(); }).detach();
        EnvelopeReader reader([this](char* target, std::size_t capacity) { return parent_->read(target, capacity); });
        while (std::optional<Envelope> envelope = reader.next()) {
            if (envelope->is_cut) throw std::bad_alloc();
            if (envelope->type == Envelope::Type::reply) {
                const std::lock_guard lock(mutex_);
                if (auto waiting = calls_.extract(envelope->serial)) waiting.mapped().set_value(std::move(*envelope));
            } else if (envelope->type == Envelope::Type::call) {
                answer(std::move(*envelope));
            } else {
                take(envelope->body);
            }
        }
    }

    /// The engine's port to the front library.
    std::string from_engine(std::string_view bytes) {
        if (kind_of(bytes) != Kind::lease) {
            write({Envelope::Type::post, SCONCE_OK, 0, std::string(bytes)});
            return "";
        }
        std::unique_lock lock(mutex_);
        const std::uint64_t serial = ++last_serial_;
        std::future<Envelope> answer = calls_[serial].get_future();
        lock.unlock();
        write({Envelope::Type::call, SCONCE_OK, serial, std::string(bytes)});
        Envelope reply = answer.get();
        if (reply.status != SCONCE_OK && reply.body.empty()) fail(reply.status, "the host is out of memory");
        if (reply.status != SCONCE_OK) throw Error(reply.status, reply.body);
        return std::move(reply.body);
    }

    Nothing handle(const message::Hello& hello) {
        if (hello.version != link_version)
            fail(SCONCE_ERROR_ENGINE,
                 "sconce-worker belongs to another version of Sconce. Install both from one package");
        engine_ = os::load_engine(os::own_folder(), port<to_front>);
        return {};
    }

    Nothing handle(const message::Share& share) {
        const std::shared_ptr<std::byte> view = parent_->map(share.section, share.offset, share.size);
        send(engine_.load(),
             message::Attach{{}, share.buffer, reinterpret_cast<std::uintptr_t>(view.get()), share.size});
        const std::lock_guard lock(mutex_);
        views_[share.buffer] = view;
        return {};
    }

    Nothing handle(const message::Detach& detach) {
        send(engine_.load(), detach);
        const std::lock_guard lock(mutex_);
        views_.erase(detach.buffer);
        return {};
    }

private:
    static std::string to_front(std::string_view bytes) { return immortal<Relay>().from_engine(bytes); }

    std::string pass_on(std::string_view bytes) {
        const Kind kind = kind_of(bytes);
        const bool own = kind == Kind::hello || kind == Kind::share || kind == Kind::detach;
        return own ? dispatch<message::Hello, message::Share, message::Detach>(*this, bytes)
                   : send_bytes(engine_, bytes);
    }

    /// A call may take minutes. Each has a thread of the host waiting for it, which bounds their number.
    void answer(Envelope call) {
        std::thread([this, call = std::move(call)] { write(call.reply([&] { return pass_on(call.body); })); }).detach();
    }

    /// Later messages count on a Share, and frames keep their order. Neither waits for anything.
    void take(const std::string& post) {
        const Kind kind = kind_of(post);
        if (kind != Kind::share && kind != Kind::run) return defer([this, post] { pass_on(post); });
        try {
            pass_on(post);
        } catch (...) {
            const Error error = current_error();
            wire::Reader reader(post);
            reader.read<Kind>();
            const std::string report =
                kind == Kind::run ? pack(message::Finished{
                                        {}, reader.read<message::Run>().operation, error.status(), error.what(), {}})
                                  : pack(message::Log{{}, SCONCE_LOG_ERROR, error.what()});
            defer([this, report] { from_engine(report); });
        }
    }

    void defer(std::function<void()> task) {
        const std::lock_guard lock(mutex_);
        deferred_.push_back(std::move(task));
        has_deferred_.notify_one();
    }

    [[noreturn]] void run_deferred() {
        os::prepare_thread("sconce-deferred");
        for (;;) {
            std::unique_lock lock(mutex_);
            has_deferred_.wait(lock, [&] { return !deferred_.empty(); });
            const std::function<void()> task = std::move(deferred_.front());
            deferred_.pop_front();
            lock.unlock();
            try {
                task();
            } catch (const Error&) {
                // A request of a model that has since closed cannot be withdrawn, and no one waits to hear it.
            }
        }
    }

    void write(const Envelope& envelope) {
        const std::string bytes = envelope.sealed();
        const std::lock_guard lock(writing_);
        if (!parent_->write(bytes)) os::exit_now(0);
    }

    std::unique_ptr<os::Parent> parent_;
    std::atomic<SconcePort> engine_{nullptr};
    std::mutex writing_, mutex_;
    std::uint64_t last_serial_ = 0;
    std::map<std::uint64_t, std::promise<Envelope>> calls_;
    std::map<std::uint64_t, std::shared_ptr<std::byte>> views_;
    std::deque<std::function<void()>> deferred_;
    std::condition_variable has_deferred_;
};

}  // namespace
}  // namespace sconce

int main(int argc, char** argv) try {
    std::unique_ptr<sconce::os::Parent> parent = argc == 2 ? sconce::os::join_parent(argv[1]) : nullptr;
    if (!parent) {
        std::fputs("sconce-worker is started by the Sconce library, which runs models in it\n", stderr);
        return 2;
    }
    sconce::immortal<sconce::Relay>().serve(std::move(parent));
    sconce::os::exit_now(0);  // a lane may never return, and nothing here is worth saving
} catch (const std::exception& error) {
    std::fprintf(stderr, "sconce-worker: %s\n", error.what());
    sconce::os::exit_now(3);
}
