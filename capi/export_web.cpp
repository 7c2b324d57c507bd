// The exports for endless webs.
#include "boundary.hpp"
#include "session/web.hpp"

using namespace sconce;

sconce_status sconce_web_open(sconce_model model, uint64_t first_row, sconce_web* web) {
    return guarded([&] {
        sconce_web& handle = cleared(web, "web");
        handle = static_cast<sconce_web>(handles::add(std::make_shared<Web>(handles::get<Model>(model), first_row)));
    });
}

sconce_status sconce_web_push(sconce_web web, const sconce_frame* strip, sconce_result* result) {
    return guarded([&] {
        sconce_result& handle = cleared(result, "result");
        const auto target = handles::get<Web>(web);
        handle = static_cast<sconce_result>(target->push(check_frame(read_struct(strip, "strip"))));
    });
}

sconce_status sconce_web_flush(sconce_web web, sconce_result* result) {
    return guarded([&] {
        sconce_result& handle = cleared(result, "result");
        handle = static_cast<sconce_result>(handles::get<Web>(web)->flush());
    });
}
