#include "comparison.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "console_text.hpp"
#include "files.hpp"
#include "masks.hpp"
#include "tensors.hpp"
#include "words.hpp"

namespace sconce::cli::review {
namespace {

std::string with_score(const Item& item) { return item.label + ' ' + figure(item.score); }

std::string with_place(const Item& item) {
    return with_score(item) + " at (" + fixed(item.box.x, 0) + ", " + fixed(item.box.y, 0) + ')';
}

/// The best class of each stage and crop. Those of one crop lie together, best first.
std::vector<const Item*> best_classes(const Row& row) {
    std::vector<const Item*> best;
    for (const Item& item : row.classes) {
        if (best.empty() || item.stage != best.back()->stage || item.parent != best.back()->parent)
            best.push_back(&item);
    }
    return best;
}

class Comparer {
public:
    Comparer(const Run& first_run, const Row& first, const Run& second_run, const Row& second, const DiffFlags& flags,
             Comparison& found)
        : first_run_(first_run),
          second_run_(second_run),
          first_(first),
          second_(second),
          flags_(flags),
          found_(found) {}

    void compare_answers() {
        const auto verdict = [](const Row& row) { return row.verdict.empty() ? "no verdict" : row.verdict; };
        if (first_.verdict != second_.verdict) add(Change::verdict, verdict(first_) + " became " + verdict(second_));
        const auto size = [](const Row& row) { return std::to_string(row.width) + " x " + std::to_string(row.height); };
        if (size(first_) != size(second_)) return add(Change::size, size(first_) + " became " + size(second_));
        if (first_.anomaly_score && second_.anomaly_score)
            score("the anomaly score", *first_.anomaly_score, *second_.anomaly_score);
        classes();
        findings(Change::boxes, first_.boxes, second_.boxes);
        findings(Change::regions, first_.regions, second_.regions);
        masks(first_.mask, second_.mask, "");
        tensors();
    }

private:
    void add(Change change, const std::string& text) { found_.differences.push_back({change, text}); }

    void score(const std::string& subject, double first, double second) {
        const double change = std::abs(first - second);
        found_.score_change = std::max(found_.score_change.value_or(0), change);
        const int decimals = change > 0 && change < 0.001 ? 1 - static_cast<int>(std::floor(std::log10(change))) : 3;
        if (change > flags_.tolerance)
            add(Change::score, subject + " went from " + fixed(first, decimals) + " to " + fixed(second, decimals));
    }

    void overlap(Change change, const std::string& subject, double share) {
        found_.iou = std::min(found_.iou.value_or(1), share);
        if (share < flags_.iou) add(change, subject + " has an IoU of " + figure(std::floor(share * 1000) / 1000));
    }

    void classes() {
        const auto first = best_classes(first_);
        const auto second = best_classes(second_);
        if (first.size() != second.size()) return add(Change::classes, "they classify different things");
        for (std::size_t i = 0; i < first.size(); ++i) {
            if (first[i]->label != second[i]->label)
                add(Change::classes, with_score(*first[i]) + " became " + with_score(*second[i]));
        }
        for (const Item& one : first_.classes) {
            for (const Item& other : second_.classes) {
                if (one.label == other.label && one.stage == other.stage && one.parent == other.parent)
                    score(one.label, one.score, other.score);
            }
        }
    }

    /// Pairs them by label, those that overlap most first.
    void findings(Change change, const std::vector<Item>& first, const std::vector<Item>& second) {
        std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
        for (std::size_t i = 0; i < first.size(); ++i) {
            for (std::size_t j = 0; j < second.size(); ++j) {
                const double share = first[i].box == second[j].box ? 1 : iou(first[i].box, second[j].box);
                if (share > 0 && first[i].label == second[j].label) pairs.emplace_back(-share, i, j);
            }
        }
        std::ranges::sort(pairs);
        std::vector<bool> first_paired(first.size());
        std::vector<bool> second_paired(second.size());
        for (const auto& [negated, i, j] : pairs) {
            if (first_paired[i] || second_paired[j]) continue;
            first_paired[i] = second_paired[j] = true;
            // One pixel moves a small region's bounds a long way, so its mask speaks for it where there is one.
            if (change == Change::boxes || first_.mask.empty() || second_.mask.empty())
                overlap(change, with_place(first[i]), -negated);
            score(first[i].label, first[i].score, second[j].score);
            masks(first[i].mask, second[j].mask, with_place(first[i]));
        }
        for (std::size_t i = 0; i < first.size(); ++i) {
            if (!first_paired[i]) add(change, "lost " + with_place(first[i]));
        }
        for (std::size_t j = 0; j < second.size(); ++j) {
            if (!second_paired[j]) add(change, "new " + with_place(second[j]));
        }
    }

    bool same_bytes(const std::string& first, const std::string& second) const {
        return read_file(first_run_.folder / to_path(first)) == read_file(second_run_.folder / to_path(second));
    }

    /// `box` names the box whose masks these are, if they are a box's.
    void masks(const std::string& first, const std::string& second, const std::string& box) {
        if (first.empty() || second.empty()) return;
        const bool by_label = box.empty() && first_run_.knows_classes && second_run_.knows_classes;
        if ((!by_label || first_run_.labels == second_run_.labels) && same_bytes(first, second))
            return overlap(Change::mask, "", 1);
        const auto name = [&](const Run& run, int id) {
            if (!box.empty()) return id == 0 ? "" : box;
            return id == run.background() ? "" : (by_label ? run : first_run_).label(id);
        };
        std::map<std::string, std::pair<double, double>> both_and_either;
        for (const auto& [ids, count] :
             count_pairs(read_result_mask(first_run_, first_, first), read_result_mask(second_run_, second_, second))) {
            const std::string one = name(first_run_, ids.first);
            const std::string other = name(second_run_, ids.second);
            both_and_either[one].second += static_cast<double>(count);
            (one == other ? both_and_either[one].first : both_and_either[other].second) += static_cast<double>(count);
        }
        both_and_either.erase("");
        for (const auto& [label, pixels] : both_and_either)
            overlap(Change::mask, "the mask of " + label, pixels.first / pixels.second);
    }

    void tensors() {
        if (first_.tensors.size() != second_.tensors.size())
            return add(Change::tensor,
                       counted(first_.tensors.size(), "tensor") + " became " + std::to_string(second_.tensors.size()));
        for (std::size_t i = 0; i < first_.tensors.size(); ++i) {
            const auto& [name, file] = first_.tensors[i];
            if (file.empty() || second_.tensors[i].second.empty())
                throw std::runtime_error("the tensors of " + first_.name +
                                         " were not kept. Make both runs with --out DIR");
            const Tensor first = read_tensor(first_run_.folder / to_path(file));
            const Tensor second = read_tensor(second_run_.folder / to_path(second_.tensors[i].second));
            if (first.shape != second.shape || first.values.size() != second.values.size()) {
                add(Change::tensor, name + " went from the shape " + first.shape + " to " + second.shape);
                continue;
            }
            double largest = std::numeric_limits<double>::min();
            double change = 0;
            for (std::size_t at = 0; at < first.values.size(); ++at) {
                const double one = first.values[at];
                const double other = second.values[at];
                if (std::isfinite(one)) largest = std::max(largest, std::abs(one));
                if (one == other || (std::isnan(one) && std::isnan(other))) continue;
                change = std::isnan(one - other) ? std::numeric_limits<double>::infinity()
                                                 : std::max(change, std::abs(one - other));
            }
            found_.tensor_change = std::max(found_.tensor_change.value_or(0), change / largest);
            if (change > (first.is_floating ? flags_.tolerance * largest : 0))
                add(Change::tensor, name + " differs by up to " + fixed(change, 6));
        }
    }

    const Run &first_run_, &second_run_;
    const Row &first_, &second_;
    const DiffFlags& flags_;
    Comparison& found_;
};

}  // namespace

const char* name_of(Change change) {
    constexpr std::array names{"verdict", "missing", "error", "size",   "class",
                               "boxes",   "regions", "mask",  "tensor", "score"};
    return names[static_cast<std::size_t>(change)];
}

Comparison compare(const Run& first_run, const Row* first, const Run& second_run, const Row* second,
                   const DiffFlags& flags) {
    if (first == nullptr) return {second->name, {{Change::missing, "it is only in the second run"}}};
    if (second == nullptr) return {first->name, {{Change::missing, "it is only in the first run"}}};
    // Two failures are no agreement: neither run has shown anything.
    if (!first->ran())
        return {first->name,
                {{Change::error,
                  (second->ran() ? "it failed in the first run: " : "it failed in both runs: ") + first->error}}};
    if (!second->ran()) return {first->name, {{Change::error, "it failed in the second run: " + second->error}}};
    Comparison found{first->name};
    Comparer(first_run, *first, second_run, *second, flags, found).compare_answers();
    std::ranges::stable_sort(found.differences, {}, &Difference::change);
    return found;
}

}  // namespace sconce::cli::review
