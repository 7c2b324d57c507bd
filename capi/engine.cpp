#include "engine.hpp"

#include "log.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "ticket.hpp"

namespace sconce::engine {
namespace {

struct Front {
    static Span handle(const message::Lease& lease) {
        return Ticket::find(lease.ticket)->lease(lease.size, lease.purpose).span;
    }

    static message::Nothing handle(message::Finished finished) {
        const auto ticket = Ticket::find(finished.ticket);
        ticket->finished(std::move(finished));
        return {};
    }

    static message::Nothing handle(const message::Log& line) {
        log::write(line.level, line.text);
        return {};
    }
};

SconcePort load() {
    const std::filesystem::path library = os::own_folder() / os::library_file("sconce_engine");
    const auto connect = reinterpret_cast<SconceEngineConnect>(os::load_function(library, link_entry));
    const SconcePort engine = connect(link_version, port<Front, message::Lease, message::Finished, message::Log>);
    if (engine == nullptr)
        fail(SCONCE_ERROR_ENGINE, os::to_utf8(library),
             " belongs to another version of Sconce. Install both from one package");
    return engine;
}

}  // namespace

SconcePort connection() {
    static const SconcePort engine = load();  // tried again if it throws
    return engine;
}

}  // namespace sconce::engine
