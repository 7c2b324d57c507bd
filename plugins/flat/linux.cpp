#include "front.hpp"
#include "system.hpp"

namespace sconce::flat {

const Front& front() {
#define SCONCE_FLAT_ADDRESS(name) sconce_##name,
    static constexpr Front linked{SCONCE_FLAT_IMPORTS(SCONCE_FLAT_ADDRESS)};
    return linked;
}

void set_code_page(std::int32_t code_page) {
    if (code_page != 0 && code_page != utf8_code_page)
        fail(SCONCE_ERROR_UNSUPPORTED, "code page ", code_page, " needs Windows. Use UTF-8");
}

std::string from_host(const std::string& text) { return text; }

std::string to_host(const std::string& text) { return text; }

}  // namespace sconce::flat
