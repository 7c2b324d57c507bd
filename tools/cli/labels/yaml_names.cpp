#include "labels/yaml_names.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>

#include "base/text.hpp"

namespace sconce::cli {
namespace {

class YamlScanner {
public:
    explicit YamlScanner(const std::vector<std::string>& lines) {
        for (const std::string& line : lines) {
            const bool is_marker = line.starts_with("---") || line.starts_with("...") || line.starts_with('%');
            text_ += (is_marker ? "" : line) + '\n';
        }
    }

    /// Moves to the value of a key of the outermost map.
    bool find(const std::string& key) {
        skip_blanks();
        if (take('{')) return find_in_brackets(key);
        indent_ = column();
        for (; peek() != '\0'; skip_line(), skip_blanks()) {
            if (column() != indent_) continue;
            for (const std::string& spelling : {key, '"' + key + '"', '\'' + key + '\''}) {
                if (text_.compare(at_, spelling.size(), spelling) != 0) continue;
                const std::size_t colon = text_.find_first_not_of(" \t", at_ + spelling.size());
                if (text_[colon] != ':') continue;
                at_ = colon + 1;
                return true;
            }
        }
        return false;
    }

    std::vector<std::string> names() {
        const std::size_t line_end = text_.find('\n', at_);
        skip_blanks();
        if (peek() == '[' || peek() == '{') {
            const char closing = text_[at_++] == '[' ? ']' : '}';
            for (skip_blanks(); !take(closing); skip_blanks()) {
                if (peek() == '\0') refuse("lacks its closing bracket");
                entry(closing == '}', true);
                skip_blanks();
                if (!take(',') && peek() != closing) refuse("lacks a comma or its closing bracket");
            }
            return names_;
        }
        if (at_ < line_end) refuse("is not a list");
        const std::size_t inner = column();
        const bool is_list = starts_an_item();
        if (inner < indent_ || (inner == indent_ && !is_list)) return {};
        for (indent_ = inner; peek() != '\0' && column() == inner && is_list == starts_an_item(); skip_blanks()) {
            if (is_list) ++at_;
            entry(!is_list, false);
        }
        if (peek() != '\0' && column() > (is_list ? inner : inner - 1))
            refuse("has a line that is not like the others");
        return names_;
    }

private:
    char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
    bool is_blank(std::size_t ahead) const { return peek(ahead) == ' ' || peek(ahead) == '\t' || peek(ahead) == '\n'; }
    bool starts_an_item() const { return peek() == '-' && is_blank(1); }
    std::size_t column() const { return at_ == 0 ? 0 : at_ - (text_.rfind('\n', at_ - 1) + 1); }
    void skip_line() { at_ = text_.find('\n', at_); }

    bool take(char letter) {
        if (peek() != letter) return false;
        ++at_;
        return true;
    }

    void skip_spaces() {
        while (peek() == ' ' || peek() == '\t') ++at_;
    }

    /// Also line ends and comments.
    void skip_blanks() {
        while (is_blank(0) || peek() == '#') peek() == '#' ? skip_line() : void(++at_);
    }

    [[noreturn]] void refuse(const std::string& why) const {
        const auto line = std::count(text_.begin(), text_.begin() + static_cast<std::ptrdiff_t>(at_), '\n');
        throw std::runtime_error("at line " + std::to_string(line + (at_ < text_.size() ? 1 : 0)) + ", \"names\" " +
                                 why);
    }

    bool find_in_brackets(const std::string& key) {
        for (int depth = 1; depth > 0;) {
            skip_blanks();
            if (peek() == '\0') break;
            if (std::string_view("[]{},:").find(peek()) != std::string_view::npos) {
                depth += peek() == '[' || peek() == '{' ? 1 : (peek() == ']' || peek() == '}' ? -1 : 0);
                ++at_;
            } else if (scalar(true) == key && depth == 1 && take(':')) {
                return true;
            }
        }
        return false;
    }

    void entry(bool has_number, bool in_brackets) {
        constexpr std::size_t most_classes = 1 << 16;
        std::size_t number = names_.size();
        if (has_number) {
            const std::string key = scalar(in_brackets);
            const auto [stop, problem] = std::from_chars(key.data(), key.data() + key.size(), number);
            if (problem != std::errc() || stop != key.data() + key.size() || number >= most_classes || !take(':'))
                refuse("has \"" + key.substr(0, 40) + "\" where a class's number and a colon belong");
        }
        in_brackets ? skip_blanks() : skip_spaces();
        if (std::string_view("&*!|>[{").find(peek()) != std::string_view::npos) refuse("has more than plain names");
        names_.resize(std::max(names_.size(), number + 1));
        if (!names_[number].empty()) refuse("has class " + std::to_string(number) + " twice");
        names_[number] = scalar(in_brackets);
        if (names_[number].empty()) refuse("has an empty name");
    }

    std::string scalar(bool in_brackets) {
        std::string value = peek() == '"' || peek() == '\'' ? quoted() : plain(in_brackets);
        skip_spaces();
        return value;
    }

    /// A long one goes on in the next line, further in.
    std::string plain(bool in_brackets) {
        const auto ends_here = [&] {
            return peek() == '\0' || peek() == '\n' || (peek() == ':' && is_blank(1)) ||
                   (is_blank(0) && peek(1) == '#') ||
                   (in_brackets && std::string_view(",[]{}").find(peek()) != std::string_view::npos);
        };
        for (std::string value;; value += ' ') {
            const std::size_t start = at_;
            while (!ends_here()) ++at_;
            value += trim(std::string_view(text_).substr(start, at_ - start));
            const std::size_t next = text_.find_first_not_of(' ', at_ + 1);
            if (value.empty() || peek() != '\n' || next == std::string::npos) return value;
            if (std::string_view("#\n\t-,]}").find(text_[next]) != std::string_view::npos) return value;
            if (!in_brackets && next - at_ - 1 <= indent_) return value;
            at_ = next;
        }
    }

    std::string quoted() {
        const char quote = text_[at_++];
        std::string value;
        for (;;) {
            if (peek() == '\0') refuse("lacks a closing quote");
            const char letter = text_[at_++];
            if (letter == quote && (quote == '"' || !take(quote))) return value;
            if (letter == '\n') skip_spaces();
            value += letter == '\\' && quote == '"' ? escape() : std::string(1, letter == '\n' ? ' ' : letter);
        }
    }

    /// PyYAML writes every letter that is not ASCII in this way.
    std::string escape() {
        const char kind = text_[at_++];
        if (kind == '\n') skip_spaces();
        if (kind == '\n') return "";
        if (std::string_view("\"\\/ ").find(kind) != std::string_view::npos) return {kind};
        if (kind == 'n' || kind == 'r' || kind == 't') return kind == 'n' ? "\n" : (kind == 'r' ? "\r" : "\t");
        const std::size_t digits = kind == 'x' ? 2 : (kind == 'u' ? 4 : (kind == 'U' ? 8 : 0));
        std::uint32_t code = 0;
        const char* end = text_.data() + std::min(at_ + digits, text_.size());
        const bool is_read = std::from_chars(text_.data() + at_, end, code, 16).ptr == text_.data() + at_ + digits;
        if (!is_read || code == 0 || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
            refuse(std::string("has the escape \\") + kind + ", which gives no letter");
        at_ += digits;
        const std::u8string letter = std::filesystem::path(std::u32string(1, code)).u8string();
        return {letter.begin(), letter.end()};
    }

    std::string text_;  ///< Ends in a newline, unless it is empty.
    std::size_t at_ = 0, indent_ = 0;
    std::vector<std::string> names_;
};

}  // namespace

bool yaml_has_key(const std::vector<std::string>& lines, const std::string& key) {
    return YamlScanner(lines).find(key);
}

std::vector<std::string> names_in_yaml(const std::vector<std::string>& lines) {
    YamlScanner scanner(lines);
    return scanner.find("names") ? scanner.names() : std::vector<std::string>();
}

}  // namespace sconce::cli
