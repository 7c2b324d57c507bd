#include "tune/answer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <span>

#include "results/box_index.hpp"

namespace sconce::cli {
namespace {

using Findings = std::vector<Answer::LabelledItem>;

Findings findings_of(const std::vector<sconce_item>& items) {
    Findings all;
    for (const sconce_item& item : items) all.push_back({item, item.label != nullptr ? item.label : ""});
    return all;
}

template <class T>
float element(const void* data, std::uint64_t index) {
    T value{};
    std::memcpy(&value, static_cast<const T*>(data) + index, sizeof value);
    return static_cast<float>(value);
}

void add_sample(const sconce_tensor& tensor, std::vector<float>& values) {
    constexpr std::uint64_t most = 4096;
    const auto add = [&]<class T>(T /*type*/) {
        const std::uint64_t count = tensor.size / sizeof(T);
        for (std::uint64_t i = 0; i < count; i += (count / most) | 1) values.push_back(element<T>(tensor.data, i));
    };
    if (tensor.type == SCONCE_TYPE_FLOAT32) return add(float{});
    if (tensor.type == SCONCE_TYPE_FLOAT64) return add(double{});
    if (tensor.type == SCONCE_TYPE_INT64) return add(std::int64_t{});
    if (tensor.type == SCONCE_TYPE_INT32) return add(std::int32_t{});
    if (tensor.type == SCONCE_TYPE_INT16) return add(std::int16_t{});
    tensor.type == SCONCE_TYPE_INT8 ? add(std::int8_t{}) : add(std::uint8_t{});
}

void note(double& worst, double change) { worst = std::isnan(change) ? INFINITY : std::max(worst, change); }

/// A pipeline classifies each crop, so its classes come in several rankings.
std::vector<std::span<const Answer::LabelledItem>> rankings(const Findings& classes) {
    const auto crop = [](const Answer::LabelledItem& one) {
        return std::tuple(one.item.stage, one.item.parent_list, one.item.parent);
    };
    std::vector<std::span<const Answer::LabelledItem>> all;
    for (auto first = classes.begin(), end = first; first != classes.end(); first = end) {
        end = std::find_if(first, classes.end(),
                           [&](const Answer::LabelledItem& one) { return crop(one) != crop(*first); });
        all.emplace_back(first, end);
    }
    return all;
}

void compare_classes(const Findings& expected, const Findings& found, double tolerance, Deviation& deviation) {
    const auto before = rankings(expected);
    const auto after = rankings(found);
    deviation.findings |= before.size() != after.size();
    for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
        const auto winner = std::ranges::find(before[i], after[i][0].label, &Answer::LabelledItem::label);
        deviation.findings |= winner == before[i].end() || before[i][0].item.score - winner->item.score > tolerance;
        for (const Answer::LabelledItem& one : before[i]) {
            const auto same = std::ranges::find(after[i], one.label, &Answer::LabelledItem::label);
            if (same != after[i].end()) note(deviation.score, std::abs(one.item.score - same->item.score));
        }
    }
}

void compare_places(const Findings& expected, const Findings& found, Deviation& deviation) {
    constexpr double least_overlap = 0.9;
    std::map<std::string, std::array<std::vector<Bounds>, 2>> boxes;
    std::map<std::string, std::array<std::vector<double>, 2>> scores;
    for (const std::size_t side : {0U, 1U}) {
        for (const auto& [item, label] : side == 0 ? expected : found) {
            boxes[label][side].push_back({item.x, item.y, item.width, item.height});
            scores[label][side].push_back(item.score);
        }
    }
    for (const auto& [label, sides] : boxes) {
        deviation.findings |= sides[0].size() != sides[1].size();
        const std::vector<std::optional<BoxMatch>> partners = pair_boxes(sides[0], sides[1]);
        for (std::size_t i = 0; i < partners.size(); ++i) {
            // A box that the image's edge has cut to nothing overlaps no other.
            const std::optional<BoxMatch>& partner = partners[i];
            deviation.findings |= sides[0][i].area() > 0 && (!partner || partner->iou < least_overlap);
            if (partner) note(deviation.score, std::abs(scores[label][0][i] - scores[label][1][partner->index]));
        }
    }
}

/// As a share of the pixels that either mask has in another class than its most frequent one.
double mask_change(const std::vector<Answer::ClassRun>& expected, const std::vector<Answer::ClassRun>& found) {
    if (expected.empty() || found.empty() || expected.back().end != found.back().end)
        return expected.empty() && found.empty() ? 0 : 1;
    std::map<std::uint16_t, std::uint64_t> unchanged{{0, 0}};
    std::uint64_t changed = 0;
    std::uint64_t done = 0;
    for (auto one = expected.begin(), other = found.begin(); one != expected.end();) {
        const std::uint64_t end = std::min(one->end, other->end);
        (one->id == other->id ? unchanged[one->id] : changed) += end - done;
        done = end;
        if (one->end == end) ++one;
        if (other->end == end) ++other;
    }
    std::uint64_t background = 0;
    for (const auto& [id, pixels] : unchanged) background = std::max(background, pixels);
    return changed == 0 ? 0 : static_cast<double>(changed) / static_cast<double>(done - background);
}

}  // namespace

Answer::Answer(const Result& result) {
    if (std::int32_t verdict = 0; sconce_result_verdict(result.handle(), &verdict) == SCONCE_OK)
        passed = verdict == SCONCE_VERDICT_PASS;
    if (double score = 0; sconce_result_anomaly_score(result.handle(), &score) == SCONCE_OK) anomaly_score = score;
    if (result.has(SCONCE_LIST_CLASSES)) classes = findings_of(result.classes());
    if (result.has(SCONCE_LIST_BOXES)) boxes = findings_of(result.boxes());
    if (result.has(SCONCE_LIST_TENSORS)) {
        for (const sconce_tensor& tensor : result.tensors()) add_sample(tensor, tensors);
    }
    // One pixel moves a small region's bounds a long way, so the mask speaks for the regions where there is one.
    if (!result.has_mask()) {
        if (result.has(SCONCE_LIST_REGIONS)) regions = findings_of(result.regions());
        return;
    }
    const sconce_mask view = result.mask();
    for (std::uint64_t i = 0; i < std::uint64_t{view.width} * view.height; ++i) {
        const std::uint16_t id = view.bytes_per_pixel == 1 ? static_cast<const std::uint8_t*>(view.data)[i]
                                                           : static_cast<const std::uint16_t*>(view.data)[i];
        if (mask.empty() || mask.back().id != id) mask.push_back({i, id});
        ++mask.back().end;
    }
}

Deviation compare(const Answer& expected, const Answer& found, double tolerance) {
    Deviation deviation;
    deviation.verdict = expected.passed != found.passed;
    deviation.findings = expected.anomaly_score.has_value() != found.anomaly_score.has_value() ||
                         expected.tensors.size() != found.tensors.size();
    if (deviation.findings) return deviation;
    compare_classes(expected.classes, found.classes, tolerance, deviation);
    compare_places(expected.boxes, found.boxes, deviation);
    compare_places(expected.regions, found.regions, deviation);
    deviation.mask = mask_change(expected.mask, found.mask);
    if (expected.anomaly_score && found.anomaly_score)
        note(deviation.score, std::abs(*expected.anomaly_score - *found.anomaly_score) /
                                  std::max(std::abs(*expected.anomaly_score), 1.0));
    double largest = 0;
    double change = 0;
    for (std::size_t i = 0; i < expected.tensors.size(); ++i) {
        const double one = expected.tensors[i];
        const double other = found.tensors[i];
        if (std::isfinite(one)) largest = std::max(largest, std::abs(one));
        if (one != other && (!std::isnan(one) || !std::isnan(other))) note(change, std::abs(one - other));
    }
    if (change > 0) note(deviation.score, change / largest);
    return deviation;
}

}  // namespace sconce::cli
