// Stands in for sconce_engine.dll. It runs nothing, and describes the process that it was loaded into.
#include <windows.h>

#include <nlohmann/json.hpp>

#include "os/library.hpp"
#include "os/path.hpp"
#include "protocol/link.hpp"

extern "C" __declspec(dllimport) int middle();

namespace sconce {
namespace {

struct Engine {
    static std::string handle(const message::About& /*about*/) {
        nlohmann::json loaded;
        for (const std::filesystem::path& library : os::loaded_libraries()) loaded.push_back(os::to_utf8(library));
        return nlohmann::json{{"cuda", nullptr},
                              {"middle", middle()},
                              {"loaded", loaded},
                              {"finds_by_bare_name", LoadLibraryW(L"decoy.dll") != nullptr},
                              {"has_window", IsWindowVisible(GetConsoleWindow()) != 0}}
            .dump();
    }
};

std::string serve(std::string_view bytes) {
    Engine engine;
    return dispatch<message::About>(engine, bytes);
}

}  // namespace
}  // namespace sconce

extern "C" __declspec(dllexport) SconcePort sconce_engine_connect(std::uint32_t /*version*/, SconcePort /*front*/) {
    return sconce::port<sconce::serve>;
}
