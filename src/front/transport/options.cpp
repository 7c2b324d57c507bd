#include "transport/options.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "os/path.hpp"

namespace sconce {
namespace {

struct Value {
    std::string key, text;

    [[noreturn]] void refuse(const std::string& wanted) const {
        fail(SCONCE_ERROR_OPTION, "the option ", key, " is \"", text, "\", but must be ", wanted);
    }

    template <class Words = std::initializer_list<std::string_view>>
    std::size_t one_of(const Words& words) const {
        const auto found = std::find(words.begin(), words.end(), lower_case(text));
        if (found == words.end()) refuse(cat("one of: ", join(words)));
        return static_cast<std::size_t>(found - words.begin());
    }

    bool on() const { return one_of({"off", "on"}) == 1; }

    const std::string& filled(const std::string& wanted) const {
        if (text.empty()) refuse(wanted);
        return text;
    }

    std::string full_path(const std::string& of) const try {
        return os::to_utf8(std::filesystem::absolute(os::to_path(filled("the path of " + of))));
    } catch (const std::system_error&) {
        refuse(cat("the path of ", of, ", in UTF-8"));  // only Windows looks at its letters
    }

    std::uint32_t number(std::uint32_t low, std::uint32_t high) const {
        const std::optional<std::uint32_t> found = whole_number(text);
        if (!found || *found < low || *found > high) refuse(cat("a whole number from ", low, " to ", high));
        return *found;
    }

    /// Zero unless it is a number and one of the units.
    double quantity(const std::map<std::string, double>& units) const {
        double amount = 0;
        const char* end = std::from_chars(text.data(), text.data() + text.size(), amount, std::chars_format::fixed).ptr;
        const auto unit = units.find(lower_case(trim(end)));
        return unit == units.end() ? 0 : amount * unit->second;
    }

    std::uint64_t size() const {
        const double bytes = quantity({{"", 1},
                                       {"b", 1},
                                       {"kb", 1e3},
                                       {"mb", 1e6},
                                       {"gb", 1e9},
                                       {"kib", 0x1p10},
                                       {"mib", 0x1p20},
                                       {"gib", 0x1p30}});
        if (!(bytes >= 1 && bytes < 1e15)) refuse("a size such as 240MB or 1.5GiB");
        return static_cast<std::uint64_t>(bytes);
    }

    std::chrono::milliseconds time() const {
        constexpr double century = 100 * 365 * 24 * 3600e3;
        const double milliseconds =
            lower_case(text) == "off" ? century : quantity({{"ms", 1}, {"s", 1e3}, {"min", 60e3}});
        if (!(milliseconds >= 1 && milliseconds <= century)) refuse("a time such as 500ms, 10s or 2min, or off");
        return std::chrono::milliseconds(static_cast<std::int64_t>(milliseconds));
    }

    /// In microseconds, or zero for off.
    std::uint64_t short_time() const {
        if (lower_case(text) == "off") return 0;
        const double microseconds = quantity({{"us", 1}, {"ms", 1e3}, {"s", 1e6}});
        if (!(microseconds >= 1 && microseconds <= 10e6)) refuse("a time such as 200us or 5ms, up to 10s, or off");
        return static_cast<std::uint64_t>(microseconds);
    }

    PixelSize pixel_size() const {
        const std::optional<PixelSize> size = parse_pixel_size(text);
        if (!size) refuse(pixel_size_form);
        return *size;
    }

    std::int32_t device() const {
        const std::string name = lower_case(text);
        if (name == "auto") return Settings::any_device;
        if (name == "cpu") return Settings::cpu;
        if (name == "cuda") return 0;
        const auto index = name.starts_with("cuda:") ? whole_number(std::string_view(name).substr(5)) : std::nullopt;
        if (!index || *index > INT8_MAX) refuse("auto, cpu, cuda or cuda:N");
        return static_cast<std::int32_t>(*index);
    }

    static std::optional<std::uint32_t> whole_number(std::string_view digits) {
        std::uint32_t found = 0;
        const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), found);
        return error == std::errc() && end == digits.data() + digits.size() ? std::optional(found) : std::nullopt;
    }
};

struct Key {
    std::string_view name;
    void (*apply)(Options&, const Value&);
};

constexpr std::array<Key, 34> keys{{
    {"device", [](Options& to, const Value& value) { to.engine.device = value.device(); }},
    {"precision",
     [](Options& to, const Value& value) {
         to.engine.precision = static_cast<Precision>(value.one_of(precision_names));
         to.engine.half = to.engine.precision == Precision::fp16;
     }},
    {"engine",
     [](Options& to, const Value& value) { to.engine.engine = static_cast<EngineKind>(value.one_of(engine_names)); }},
    {"engine_cache", [](Options& to, const Value& value) { to.engine.engine_cache = value.full_path("a folder"); }},
    {"reference", [](Options& to, const Value& value) { to.engine.reference = value.full_path("an image"); }},
    {"pixel_size", [](Options& to, const Value& value) { to.pixel_size = value.pixel_size(); }},
    {"recipe",
     [](Options& to, const Value& value) {
         to.recipe = value.filled("the path of a recipe");
         to.recipe_is_inherited = false;
     }},
    {"memory_limit", [](Options& to, const Value& value) { to.engine.memory_limit = value.size(); }},
    {"pinned_limit", [](Options& to, const Value& value) { to.pinned_limit = value.size(); }},
    {"lanes", [](Options& to, const Value& value) { to.engine.lanes = value.number(1, 32); }},
    {"batch", [](Options& to, const Value& value) { to.engine.batch = value.number(1, 256); }},
    {"threads", [](Options& to, const Value& value) { to.engine.threads = value.number(1, 512); }},
    {"queue", [](Options& to, const Value& value) { to.queue = value.number(1, 65536); }},
    {"backlog", [](Options& to, const Value& value) { to.backlog = value.number(1, 65536); }},
    {"when_full",
     [](Options& to, const Value& value) {
         to.when_full = static_cast<WhenFull>(value.one_of({"block", "refuse", "drop-oldest"}));
     }},
    {"deterministic", [](Options& to, const Value& value) { to.engine.deterministic = value.on(); }},
    {"autotune", [](Options& to, const Value& value) { to.engine.autotune = value.on(); }},
    {"graphs", [](Options& to, const Value& value) { to.engine.graphs = value.on(); }},
    {"regions", [](Options& to, const Value& value) { to.engine.regions = value.on(); }},
    {"mask", [](Options& to, const Value& value) { to.engine.mask = value.on(); }},
    {"probabilities", [](Options& to, const Value& value) { to.engine.probabilities = value.on(); }},
    {"rewrites", [](Options& to, const Value& value) { to.engine.rewrites = value.on(); }},
    {"batch_delay", [](Options& to, const Value& value) { to.engine.batch_delay_us = value.short_time(); }},
    {"keep_warm", [](Options& to, const Value& value) { to.engine.keep_warm_us = value.short_time(); }},
    {"self_check", [](Options& to, const Value& value) { to.engine.self_check = value.on(); }},
    {"operators",
     [](Options& to, const Value& value) {
         to.engine.operator_libraries.push_back(value.full_path("an operator library"));
     }},
    {"priority",
     [](Options& to, const Value& value) {
         to.engine.priority = static_cast<Priority>(static_cast<int>(value.one_of({"low", "normal", "high"})) - 1);
     }},
    {"isolate",
     [](Options& to, const Value& value) {
         to.isolate = static_cast<Isolate>(value.one_of({"auto", "off", "on"}));
     }},
    {"worker", [](Options& to, const Value& value) { to.worker = value.filled("a name of your choice"); }},
    {"watchdog", [](Options& to, const Value& value) { to.watchdog = value.time(); }},
    {"open_timeout", [](Options& to, const Value& value) { to.open_timeout = value.time(); }},
    {"rules", [](Options& to, const Value& value) { to.rules = value.filled("the path of a file of rules"); }},
    {"save_failed", [](Options& to, const Value& value) { to.save_failed = value.full_path("a folder"); }},
    {"save_failed_limit", [](Options& to, const Value& value) { to.save_failed_limit = value.size(); }},
}};

/// Takes the next entry off `rest`, up to a semicolon that is not in a quoted value.
std::string_view next_entry(std::string_view& rest) {
    std::size_t end = rest.find(';');
    const std::size_t equals = rest.find('=');
    if (equals < end && trim(rest.substr(equals + 1)).starts_with('"')) {
        bool quoted = false;
        for (end = equals; end < rest.size() && (quoted || rest[end] != ';'); ++end) quoted ^= rest[end] == '"';
    }
    const std::string_view entry = rest.substr(0, end);
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    return trim(entry);
}

Value split_entry(std::string_view entry) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos)
        fail(SCONCE_ERROR_OPTION, '"', entry, "\" is not key=value. Options are separated by semicolons");
    Value value{lower_case(trim(entry.substr(0, equals))), std::string(trim(entry.substr(equals + 1)))};
    if (!value.text.starts_with('"')) return value;
    if (value.text.size() < 2 || !value.text.ends_with('"')) value.refuse("closed by a quote");
    value.text = value.text.substr(1, value.text.size() - 2);
    for (std::size_t at = 0; (at = value.text.find("\"\"", at)) != std::string::npos; ++at) value.text.erase(at, 1);
    return value;
}

Options apply(Options options, std::string_view text, bool swapping, OwnOptions& own) {
    std::vector<std::string_view> names(keys.size());
    std::transform(keys.begin(), keys.end(), names.begin(), [](const Key& key) { return key.name; });
    for (const auto& [name, value] : own) names.emplace_back(name);

    const std::set<std::string_view> of_the_handle{"when_full", "pinned_limit", "isolate",
                                                   "worker",    "save_failed",  "save_failed_limit"};
    std::set<std::string> seen;
    while (!text.empty()) {
        const std::string_view entry = next_entry(text);
        if (entry.empty()) continue;
        const Value value = split_entry(entry);
        const auto index = static_cast<std::size_t>(std::find(names.begin(), names.end(), value.key) - names.begin());
        if (index == names.size())
            fail(SCONCE_ERROR_OPTION, "unknown option \"", value.key, "\". Did you mean \"", nearest(value.key, names),
                 "\"?");
        if (!seen.insert(value.key).second && value.key != "operators")
            fail(SCONCE_ERROR_OPTION, "the option ", value.key, " is given twice");
        if (swapping && of_the_handle.contains(value.key))
            fail(SCONCE_ERROR_OPTION, "the option ", value.key, " belongs to the handle, and a swap cannot change it");
        if (own.contains(value.key)) {
            own[value.key] = value.text;
        } else if (swapping && value.key == "recipe" && value.text.empty()) {
            options.recipe.clear();
        } else if (swapping && value.key == "rules" && value.text.empty()) {
            options.rules = "";
        } else if (swapping && value.key == "pixel_size" && value.text.empty()) {
            options.pixel_size = {};
        } else {
            keys[index].apply(options, value);
        }
    }
    if (options.isolate == Isolate::off && !options.worker.empty())
        fail(SCONCE_ERROR_OPTION, "the option worker cannot go with isolate=off");
    if (seen.contains("save_failed_limit") && options.save_failed.empty())
        fail(SCONCE_ERROR_OPTION, "the option save_failed_limit has an effect only with save_failed");
    return options;
}

}  // namespace

Options parse_options(std::string_view text, OwnOptions& own) { return apply({}, text, false, own); }

Options parse_options(std::string_view text) {
    OwnOptions none;
    return parse_options(text, none);
}

Options change_options(Options options, std::string_view text) {
    options.recipe_is_inherited = true;
    options.rules.reset();
    options.engine.reference.clear();  // another product's good part
    options.rules_text.reset();
    OwnOptions none;
    return apply(std::move(options), text, true, none);
}

}  // namespace sconce
