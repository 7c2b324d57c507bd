#include "diff/comparison.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "base/text.hpp"
#include "console/wording.hpp"
#include "files/npy.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"
#include "results/box_index.hpp"
#include "results/masks.hpp"

namespace sconce::cli {
namespace {

std::string with_score(const RowItem& item) { return item.label + ' ' + figure(item.score); }

std::string with_place(const RowItem& item) {
    return with_score(item) + " at (" + fixed(item.box.x, 0) + ", " + fixed(item.box.y, 0) + ')';
}

double rotated_iou(const RotatedBox& a, const RotatedBox& b) {
    const double shared = shared_area(a, b);
    const double either = a.length * a.breadth + b.length * b.breadth - shared;
    return corners_of(a) == corners_of(b) || either <= 0 ? 1 : std::min(shared / either, 1.0);
}

std::string pixel_text(PixelSize size) { return size.is_known() ? cat(size.x, " x ", size.y, " mm") : "unknown"; }

/// A stage, and the item that its crop was cut from.
using CropKey = std::pair<std::string, ItemIndex>;

/// For each box or region of the second row, its partner in the first.
using Partners = std::map<ItemIndex, ItemIndex>;

/// Each crop's classes, best first. A crop of the second row goes by its partner, and without one is left out.
std::map<CropKey, std::vector<const RowItem*>> classes_by_crop(const Row& row, const Partners* partners) {
    std::map<CropKey, std::vector<const RowItem*>> crops;
    for (const RowItem& item : row.classes) {
        if (partners == nullptr || item.parent.list == ItemList::none) {
            crops[{item.stage, item.parent}].push_back(&item);
        } else if (const auto partner = partners->find(item.parent); partner != partners->end()) {
            crops[{item.stage, partner->second}].push_back(&item);
        }
    }
    return crops;
}

class RowComparer {
public:
    RowComparer(const RunResults& first_run, const Row& first, const RunResults& second_run, const Row& second,
                const DiffFlags& flags, Comparison& found)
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
        if (first_.pixel_size != second_.pixel_size)
            add(Change::size, "a pixel's size was " + pixel_text(first_.pixel_size) + " and became " +
                                  pixel_text(second_.pixel_size));
        if (first_.anomaly_score && second_.anomaly_score)
            score("the anomaly score", *first_.anomaly_score, *second_.anomaly_score);
        findings(ItemList::boxes, first_.boxes, second_.boxes);
        findings(ItemList::regions, first_.regions, second_.regions);
        classes();
        masks(first_.mask, first_.mask_stage, second_.mask, second_.mask_stage, "");
        for (const auto& [stage, file] : first_.stage_masks) masks(file, stage, second_.mask_of(stage), stage, "");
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
        const auto first = classes_by_crop(first_, nullptr);
        const auto second = classes_by_crop(second_, &partners_);
        std::set<ItemIndex> paired{ItemIndex()};
        for (const auto& entry : partners_) paired.insert(entry.second);
        bool differ = std::ranges::any_of(second, [&](const auto& entry) { return !first.contains(entry.first); });
        for (const auto& [crop, items] : first) {
            const auto other = second.find(crop);
            differ |= other == second.end() && paired.contains(crop.second);
            if (other == second.end()) continue;
            if (items[0]->label != other->second[0]->label)
                add(Change::classes, with_score(*items[0]) + " became " + with_score(*other->second[0]));
            std::multimap<std::string_view, double> scores;
            for (const RowItem* item : other->second) scores.emplace(item->label, item->score);
            for (const RowItem* item : items) {
                const auto same = scores.lower_bound(item->label);
                if (same != scores.end() && same->first == item->label)
                    score(item->label, item->score, scores.extract(same).mapped());
            }
        }
        if (differ) add(Change::classes, "they classify different things");
    }

    /// Pairs them by label.
    void findings(ItemList list, const std::vector<RowItem>& first, const std::vector<RowItem>& second) {
        struct BoxesOfLabel {
            std::vector<Bounds> boxes;
            std::vector<std::size_t> places;
        };
        std::map<std::string_view, std::array<BoxesOfLabel, 2>> by_label;
        for (const std::size_t side : {0, 1}) {
            const std::vector<RowItem>& items = side == 0 ? first : second;
            for (std::size_t i = 0; i < items.size(); ++i) {
                BoxesOfLabel& own = by_label[items[i].label][side];
                own.boxes.push_back(items[i].box);
                own.places.push_back(i);
            }
        }
        std::vector<std::optional<BoxMatch>> matches(first.size());
        for (const auto& [label, sides] : by_label) {
            const std::vector<std::optional<BoxMatch>> found = pair_boxes(sides[0].boxes, sides[1].boxes);
            for (std::size_t i = 0; i < found.size(); ++i) {
                if (found[i]) matches[sides[0].places[i]] = {sides[1].places[found[i]->index], found[i]->iou};
            }
        }

        const Change change = list == ItemList::boxes ? Change::boxes : Change::regions;
        for (std::size_t i = 0; i < first.size(); ++i) {
            if (!matches[i]) continue;
            const RowItem& one = first[i];
            const RowItem& other = second[matches[i]->index];
            partners_[{list, matches[i]->index}] = {list, i};
            const double share =
                one.rotated && other.rotated ? rotated_iou(*one.rotated, *other.rotated) : matches[i]->iou;
            // One pixel moves a small region's bounds a long way, so its mask speaks for it where there is one.
            if (list == ItemList::boxes || first_.mask_of(one.stage).empty() || second_.mask_of(other.stage).empty())
                overlap(change, share < flags_.iou ? with_place(one) : "", share);
            keypoints(one, other);
            score(one.label, one.score, other.score);
            if (!one.mask.empty()) masks(one.mask, "", other.mask, "", with_place(one));
        }
        for (std::size_t i = 0; i < first.size(); ++i) {
            if (!matches[i]) add(change, "lost " + with_place(first[i]));
        }
        for (std::size_t i = 0; i < second.size(); ++i) {
            if (!partners_.contains({list, i})) add(change, "new " + with_place(second[i]));
        }
    }

    void keypoints(const RowItem& one, const RowItem& other) {
        if (one.keypoints.size() != other.keypoints.size())
            return add(Change::keypoints, cat(with_place(one), " had ", counted(one.keypoints.size(), "key point"),
                                              " and has ", other.keypoints.size()));
        for (std::size_t i = 0; i < one.keypoints.size(); ++i) {
            const NamedPoint& before = one.keypoints[i];
            const NamedPoint& after = other.keypoints[i];
            const std::string name = "key point " + (before.name.empty() ? std::to_string(i) : before.name) + " of ";
            // The place of a point that neither run sees means nothing.
            const double moved =
                std::max(before.score, after.score) < 0.5 ? 0 : std::hypot(before.x - after.x, before.y - after.y);
            if (moved > flags_.distance)
                add(Change::keypoints, name + with_place(one) + " moved by " + fixed(moved, 1) + " pixels");
            score(name + one.label, before.score, after.score);
        }
    }

    bool same_bytes(const std::string& first, const std::string& second) const {
        return read_file(first_run_.folder / to_path(first)) == read_file(second_run_.folder / to_path(second));
    }

    /// `box` names the box whose masks these are, if they are a box's.
    void masks(const std::string& first, const std::string& first_stage, const std::string& second,
               const std::string& second_stage, const std::string& box) {
        if (first.empty() || second.empty()) return;
        const JudgedModel& before = first_run_.stage_named(first_stage);
        const JudgedModel& after = second_run_.stage_named(second_stage);
        const bool by_label = box.empty() && before.knows_classes && after.knows_classes;
        if ((!by_label || before.labels == after.labels) && same_bytes(first, second))
            return overlap(Change::mask, "", 1);
        const auto name = [&](const JudgedModel& stage, int id) {
            if (!box.empty()) return id == 0 ? "" : box;
            return id == stage.background && stage.has_background ? "" : (by_label ? stage : before).label(id);
        };
        std::map<std::string, std::pair<double, double>> both_and_either;
        for (const auto& [ids, count] :
             count_pairs(read_result_mask(first_run_, first_, first), read_result_mask(second_run_, second_, second))) {
            const std::string one = name(before, ids.first);
            const std::string other = name(after, ids.second);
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
            const NpyArray first = read_npy(first_run_.folder / to_path(file));
            const NpyArray second = read_npy(second_run_.folder / to_path(second_.tensors[i].second));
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

    const RunResults &first_run_, &second_run_;
    const Row &first_, &second_;
    const DiffFlags& flags_;
    Comparison& found_;
    Partners partners_;
};

}  // namespace

const char* name_of(Change change) {
    constexpr std::array names{"verdict", "missing", "error",     "size",   "class", "boxes",
                               "regions", "mask",    "keypoints", "tensor", "score"};
    return names[static_cast<std::size_t>(change)];
}

Comparison compare(const RunResults& first_run, const Row* first, const RunResults& second_run, const Row* second,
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
    RowComparer(first_run, *first, second_run, *second, flags, found).compare_answers();
    std::ranges::stable_sort(found.differences, {}, &Difference::change);
    return found;
}

}  // namespace sconce::cli
