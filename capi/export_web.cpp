// The exports for endless webs.
#include "boundary.hpp"
#include "session/web.hpp"

using namespace sconce;

namespace {

WebSession::Deliver into(sconce_result& handle) {
    return [&handle](const std::shared_ptr<Result>& result) { handle = handles::add<sconce_result>(result); };
}

}  // namespace

sconce_status sconce_web_open(sconce_model model, uint64_t first_row, sconce_web* web) {
    return guarded([&] {
        sconce_web& handle = cleared(web, "web");
        handle = handles::add<sconce_web>(std::make_shared<WebSession>(handles::get<ModelSession>(model), first_row));
    });
}

sconce_status sconce_web_push(sconce_web web, const sconce_frame* strip, sconce_result* result) {
    return guarded([&] {
        sconce_result& handle = cleared(result, "result");
        const auto target = handles::get<WebSession>(web);
        target->push(read_struct(strip, "strip"), into(handle));
    });
}

sconce_status sconce_web_flush(sconce_web web, sconce_result* result) {
    return guarded([&] {
        sconce_result& handle = cleared(result, "result");
        handles::get<WebSession>(web)->flush(into(handle));
    });
}
