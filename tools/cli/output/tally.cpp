#include "output/tally.hpp"

#include <algorithm>
#include <set>

#include "console/console.hpp"
#include "console/json.hpp"

namespace sconce::cli {

void Tally::add(const Json& row) {
    if (row.at("status") != "ok") {
        ++failed_;
        return;
    }
    ++ran_;
    if (row.contains("verdict")) ++(row["verdict"] == "pass" ? passes_ : rejects_);

    std::set<std::string> labels;
    for (const char* list : {"boxes", "regions"}) {
        if (!row.contains(list)) continue;
        for (const Json& item : row[list]) labels.insert(item.value("label", ""));
    }
    if (row.contains("classes")) {
        std::set<std::pair<Json, Json>> classified;  // only the best class of the frame, or of each crop, counts
        for (const Json& item : row["classes"]) {
            if (classified.emplace(item.value("stage", Json()), item.value("parent", Json())).second)
                labels.insert(item.value("label", ""));
        }
    }
    for (const std::string& label : labels) ++images_by_label_[label];
}

std::string Tally::counts() const { return std::to_string(ran_) + " ran and " + std::to_string(failed_) + " failed"; }

void Tally::tell_findings() const {
    if (passes_ + rejects_ > 0) {
        tell("Verdicts: " + std::to_string(passes_) + " pass, " + std::to_string(rejects_) + " fail" +
             (failed_ == 0 ? "" : ", " + std::to_string(failed_) + " not inspected"));
    }
    std::vector<std::pair<std::string, std::size_t>> labels(images_by_label_.begin(), images_by_label_.end());
    std::stable_sort(labels.begin(), labels.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
    constexpr std::size_t most = 8;
    std::string line;
    for (std::size_t i = 0; i < std::min(labels.size(), most); ++i)
        line +=
            (i == 0 ? "Images by label: " : ", ") + to_text(labels[i].first) + ' ' + std::to_string(labels[i].second);
    if (labels.size() > most) line += ", and " + std::to_string(labels.size() - most) + " more labels";
    if (!line.empty()) tell(line);
}

}  // namespace sconce::cli
