#include "base/json.hpp"

#include <set>
#include <vector>

#include "base/encoding.hpp"
#include "base/limits.hpp"

namespace sconce {
namespace {

using nlohmann::json;

/// A pass before the parse. The parser's own callback could do this, but takes quadratic time on a long list.
class Checker final : public json::json_sax_t {
public:
    Checker(sconce_status status, const char* subject, std::size_t deepest, bool checks_keys)
        : status_(status), subject_(subject), deepest_(deepest), checks_keys_(checks_keys) {}

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool start_object(std::size_t /*size*/) override { return descend(); }
    bool start_array(std::size_t /*size*/) override { return descend(); }
    bool end_object() override { return ascend(); }
    bool end_array() override { return ascend(); }

    bool key(string_t& name) override {
        constexpr std::size_t longest = 60;
        if (!checks_keys_ || keys_.back().insert(name).second) return true;
        const std::string shown = json(name.substr(0, longest)).dump(-1, ' ', false, json::error_handler_t::ignore);
        fail(status_, "the key ", shown, name.size() > longest ? "..." : "", " is given twice");
    }

    bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const json::exception& error) override {
        // The library's message starts with an id, and may end with raw bytes of the input.
        std::string_view reason = error.what();
        reason.remove_prefix(reason.find("] ") + 2);
        fail(status_, subject_, " not valid JSON: ", reason.substr(0, reason.find("; last read")));
    }

private:
    bool descend() {
        if (keys_.size() >= deepest_) fail(status_, subject_, " nested more than ", deepest_, " deep");
        keys_.emplace_back();
        return true;
    }

    bool ascend() {
        keys_.pop_back();
        return true;
    }

    sconce_status status_;
    const char* subject_;
    std::size_t deepest_;
    bool checks_keys_;
    std::vector<std::set<std::string>> keys_;  ///< Of each object or list that is open.
};

}  // namespace

json read_json(std::string_view text, const char* subject) {
    const std::string utf8 = decode_text(text);
    Checker checker(SCONCE_ERROR_RECIPE, subject, max_recipe_depth, true);
    json::sax_parse(utf8, &checker, json::input_format_t::json, true, true);
    return json::parse(utf8, nullptr, true, true);
}

nlohmann::ordered_json parse_json(std::string_view text, const char* subject, sconce_status status) {
    constexpr std::size_t deepest = 64;
    Checker checker(status, subject, deepest, false);
    json::sax_parse(text, &checker);
    return nlohmann::ordered_json::parse(text);
}

nlohmann::ordered_json parse_engine_json(std::string_view text) {
    auto parsed = parse_json(text, "the engine's description is", SCONCE_ERROR_INTERNAL);
    if (!parsed.is_object()) fail(SCONCE_ERROR_INTERNAL, "the engine's description is no JSON object");
    return parsed;
}

std::string json_text(const nlohmann::ordered_json& value) {
    return value.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace sconce
