#include "inputs/name_pairing.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"

namespace sconce::cli {
namespace {

enum class Symbol { separator, digit, letter };

Symbol symbol_at(std::string_view text, std::size_t at) {
    if (at >= text.size()) return Symbol::separator;
    if (text[at] >= '0' && text[at] <= '9') return Symbol::digit;
    return (text[at] >= 'a' && text[at] <= 'z') || (text[at] & 0x80) != 0 ? Symbol::letter : Symbol::separator;
}

bool has_digits(std::string_view text) { return text.find_first_of("0123456789") != std::string_view::npos; }

/// A number that is a word of its own, unlike the 1 of "manual1".
bool has_number(std::string_view text) {
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        for (end = start; symbol_at(text, end) != Symbol::separator;) ++end;
        if (end > start && text.substr(start, end - start).find_first_not_of("0123456789") == std::string_view::npos)
            return true;
    }
    return false;
}

/// The starts, or the ends, that all names share and that cut no word or number in two. None holds what `tells_apart`.
std::vector<std::string> shared_affixes(std::vector<std::string> names, bool are_ends,
                                        bool (*tells_apart)(std::string_view)) {
    for (std::string& name : names) {
        if (are_ends) std::ranges::reverse(name);
    }
    std::vector<std::string> affixes{""};
    for (std::size_t size = 1; size <= names[0].size() && affixes.size() < 12; ++size) {
        std::string affix = names[0].substr(0, size);
        if (!std::ranges::all_of(names, [&](const std::string& name) { return name.starts_with(affix); })) break;
        const auto is_cut = [&](const std::string& name) {
            return size < name.size() && symbol_at(name, size - 1) == symbol_at(name, size);
        };
        if (std::ranges::any_of(names, is_cut) || tells_apart(affix)) continue;
        if (are_ends) std::ranges::reverse(affix);
        affixes.push_back(affix);
    }
    return affixes;
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// How well a file's path fits an image's: by the folders that both end in, and then by the spelling of its name.
std::size_t likeness(const std::string& file, const std::string& image) {
    const std::string one = '/' + folder_of(file);
    const std::string other = '/' + folder_of(image);
    const auto shared = std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend()).first;
    const std::string name = file.substr(one.size() - 1);
    return 4 * static_cast<std::size_t>(std::count(one.rbegin(), shared, '/')) +
           (name == image.substr(other.size() - 1) ? 2 : 0) + (name.starts_with(stem_of(image)) ? 1 : 0);
}

}  // namespace

std::optional<NamePattern> NamePattern::parse(const std::string& flag, const std::string& text) {
    if (text.empty()) return std::nullopt;
    const std::size_t equals = text.find('=');
    const std::string image =
        equals == std::string::npos ? "*" : lower_case(stem_of(std::string(trim(text.substr(0, equals)))));
    const std::string own = lower_case(stem_of(std::string(trim(text.substr(equals + 1)))));
    if (std::ranges::count(image, '*') != 1 || std::ranges::count(own, '*') != 1) {
        throw std::runtime_error(
            flag + " is \"" + text +
            "\", but must be like \"*_mask\" or \"*_test=*_manual1\", where * is the part that both names have");
    }
    return NamePattern{image.substr(0, image.find('*')), image.substr(image.find('*') + 1),
                       own.substr(0, own.find('*')), own.substr(own.find('*') + 1)};
}

std::optional<std::string> NamePattern::name_for(const std::string& image) const {
    const std::size_t around = image_start.size() + image_end.size();
    if (image.size() < around || !image.starts_with(image_start) || !image.ends_with(image_end)) return std::nullopt;
    return start + image.substr(image_start.size(), image.size() - around) + end;
}

std::string stem_of(const std::string& path) {
    std::string name = path.substr(path.rfind('/') + 1);
    const std::size_t dot = name.rfind('.');
    if (dot == std::string::npos || dot == 0) return name;
    const std::string ending = lower_case(name.substr(dot + 1));
    const bool is_extension = ending.size() <= 5 && symbol_at(ending, 0) == Symbol::letter &&
                              ending.find_first_of("*#_ ") == std::string::npos;
    return is_extension ? name.substr(0, dot) : name;
}

NameIndex::NameIndex(std::vector<std::string> files, std::optional<NamePattern> pattern,
                     std::vector<std::string> endings)
    : files_(std::move(files)), pattern_(std::move(pattern)), endings_(std::move(endings)) {
    for (std::size_t i = 0; i < files_.size(); ++i) {
        const std::string stem = lower_case(stem_of(files_[i]));
        by_name_[stem].push_back(i);
        by_name_[cat('/', lower_case(folder_of(files_[i])), stem)].push_back(i);
    }
}

std::optional<NamePair> NameIndex::find(const ImageName& image, const std::string* folder,
                                        const std::string& root) const {
    const std::string whole = lower_case(image.name.substr(image.name.rfind('/') + 1));
    const std::string stem = stem_of(whole);
    std::vector<std::string> names{whole, stem};
    for (const std::string& ending : endings_) names.push_back(stem + ending);
    if (pattern_) names = {pattern_->name_for(stem).value_or("/")};

    for (const std::string& mark : {image.frame.mark(), std::string()}) {
        for (const std::string& name : names) {
            const auto found = by_name_.find(cat(folder == nullptr ? "" : '/' + lower_case(*folder), name, mark));
            if (found == by_name_.end()) continue;
            std::vector<std::size_t> fitting = found->second;
            const auto fit = [&](std::size_t index) { return likeness(files_[index], root + image.name); };
            std::ranges::stable_sort(fitting, std::greater(), fit);
            if (fitting.size() == 1 || fit(fitting[0]) > fit(fitting[1])) return NamePair{fitting[0], !mark.empty()};
            throw std::runtime_error(
                cat("both ", files_[fitting[0]], " and ", files_[fitting[1]], " could belong to ", image.name,
                    ". Keep one file for each image, or name the folder that holds the right one"));
        }
    }
    return std::nullopt;
}

std::optional<NamePattern> NameIndex::infer(const std::vector<ImageName>& images) const {
    constexpr std::size_t most_tried = 50;
    std::vector<std::string> theirs(images.size());
    std::vector<std::string> ours(files_.size());
    std::ranges::transform(images, theirs.begin(),
                           [](const ImageName& image) { return lower_case(stem_of(image.name)); });
    std::ranges::transform(files_, ours.begin(), [](const std::string& file) { return lower_case(stem_of(file)); });
    // What is left of an image's name must still tell it from others, unless its folder does.
    const bool share_a_name =
        images.front().name != images.back().name && std::ranges::count(theirs, theirs[0]) == std::ssize(theirs);
    const auto hits_of = [&](const NamePattern& pattern) {
        std::size_t hits = 0;
        for (std::size_t i = 0; i < theirs.size(); i += 1 + theirs.size() / most_tried) {
            const std::optional<std::string> name = pattern.name_for(theirs[i]);
            const bool is_cut = !pattern.image_start.empty() || !pattern.image_end.empty();
            hits += name && by_name_.contains(*name) && (!is_cut || has_digits(theirs[i]) || share_a_name) ? 1 : 0;
        }
        return hits;
    };

    std::optional<NamePattern> best;
    std::size_t most = 0;
    const std::vector<std::string> image_ends = shared_affixes(theirs, true, has_digits);
    const std::vector<std::string> starts = shared_affixes(ours, false, has_number);
    const std::vector<std::string> ends = shared_affixes(ours, true, has_number);
    for (const std::string& image_start : shared_affixes(theirs, false, has_digits)) {
        for (const std::string& image_end : image_ends) {
            for (std::size_t i = 0; i < starts.size() * ends.size(); ++i) {
                const NamePattern pattern{image_start, image_end, starts[i / ends.size()], ends[i % ends.size()]};
                const std::size_t hits = hits_of(pattern);
                if (hits > most) best = pattern;
                most = std::max(most, hits);
            }
        }
    }
    return best;
}

std::vector<std::optional<NamePair>> NameIndex::pair(const std::vector<ImageName>& images, const std::string& root,
                                                     bool anywhere) {
    std::vector<std::optional<NamePair>> pairs(images.size());
    const auto pairs_any = [&](const auto& folder_for) {
        for (std::size_t i = 0; i < images.size(); ++i) {
            const std::optional<std::string> folder = folder_for(folder_of(images[i].name));
            pairs[i] = find(images[i], folder ? &*folder : nullptr, root);
        }
        return std::ranges::any_of(pairs, [](const auto& found) { return found.has_value(); });
    };
    const auto search = [&] {
        if (pairs_any([](const std::string& own) { return own; }) ||
            pairs_any([](const std::string&) { return std::string(); }))
            return true;
        for (std::size_t slash = root.rfind('/'); slash != std::string::npos && slash > 0;) {
            slash = root.rfind('/', slash - 1);
            if (pairs_any([&](const std::string& own) { return root.substr(slash + 1) + own; })) return true;
        }
        return anywhere && pairs_any([](const std::string&) { return std::nullopt; });
    };
    if (images.empty() || files_.empty() || search() || pattern_) return pairs;
    pattern_ = infer(images);
    is_inferred_ = pattern_ && search();
    if (!is_inferred_) pattern_.reset();
    return pairs;
}

}  // namespace sconce::cli
