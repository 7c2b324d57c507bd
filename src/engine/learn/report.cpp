#include "learn/report.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "image/codecs.hpp"
#include "preprocess/reading.hpp"

namespace sconce::learn {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t most_pictures = 40;

constexpr const char* head = R"(<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 1060px; margin: 24px auto; padding: 0 16px }
th { text-align: left; font-weight: 400; color: #5b6675; padding-right: 24px; vertical-align: top }
h2 { font-size: 18px; margin: 28px 0 4px }
svg { width: 100%; font-size: 13px }
.parts { display: flex; flex-wrap: wrap; gap: 16px }
figure { margin: 0; width: 192px; font-size: 13px; overflow-wrap: anywhere }
figure div { height: 192px; display: flex; align-items: end }
.suspect { color: #c2271d; fill: #c2271d }
.learned { fill: #2a6fc9 }
</style>
)";

const char* status_name(GoodImage::Status status) {
    constexpr std::array names{"learned", "duplicate", "unreadable", "suspect"};
    return names.at(static_cast<std::size_t>(status));
}

bool has_score(const GoodImage& sample) { return sample.is_learned() || sample.status == GoodImage::Status::suspect; }

std::string two_places(double value) { return cat(std::round(value * 100) / 100); }

std::string html_text(std::string_view text) {
    std::string escaped;
    for (const char letter : escape_controls(text)) {
        const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
        escaped += is_markup ? cat("&#", int{letter}, ';') : std::string(1, letter);
    }
    return escaped;
}

std::string base64(std::span<const std::uint8_t> bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += 3) {
        const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
        std::uint32_t bits = 0;
        for (std::size_t i = 0; i < count; ++i) bits |= std::uint32_t{bytes[at + i]} << (16 - 8 * i);
        for (std::size_t i = 0; i < 4; ++i) text += i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}

/// The part, yellow where its heat is above the threshold that outlines, and red where it nears the one that finds.
std::string picture_of(const GoodImage& sample, const Thresholds& thresholds, const DraftModel& draft) {
    std::shared_ptr<void> owner;
    const Frame frame = draft.read(sample, owner);
    std::vector<std::uint8_t> bgr = preview(frame);
    cv::Mat picture;
    cv::resize(cv::Mat(static_cast<int>(frame.height), static_cast<int>(frame.width), CV_8UC3, bgr.data()), picture,
               {sample.heat_width, static_cast<int>(sample.heat.size()) / sample.heat_width}, 0, 0, cv::INTER_AREA);
    std::transform(picture.begin<cv::Vec3b>(), picture.end<cv::Vec3b>(), sample.heat.begin(),
                   picture.begin<cv::Vec3b>(), [&](const cv::Vec3f& pixel, float heat) {
                       const float level =
                           std::clamp((heat - thresholds.outline) / (thresholds.find - thresholds.outline), 0.0F, 1.0F);
                       const float cover = std::min(2 * level, 0.6F);
                       return cv::Vec3b(pixel * (1 - cover) + cv::Vec3f(0, 230 * (1 - level), 255) * cover);
                   });
    return "data:image/png;base64," + base64(encode_png(picture));
}

/// A dot for each score, stacked where they meet.
std::string chart_of(std::span<const GoodImage* const> scored, const Thresholds& thresholds) {
    constexpr int width = 1000;
    constexpr int margin = 20;
    constexpr int dot = 10;
    constexpr int axis = 100;
    const double highest = std::max(1.25, 1.05 * thresholds.heat(scored[0]->score));
    const auto x_of = [&](double heat) {
        return margin + static_cast<int>(std::max(heat, 0.0) / highest * (width - 2 * margin));
    };
    std::map<int, std::vector<const GoodImage*>> columns;
    for (const GoodImage* sample : scored) columns[x_of(thresholds.heat(sample->score)) / dot].push_back(sample);
    std::string svg = cat(
        "<svg viewBox=\"0 0 ", width, " 125\" role=\"img\" aria-label=\"The scores\"><path stroke=\"#5b6675\" d=\"M",
        margin, ' ', axis, 'H', width - margin, "\"/><path stroke=\"#c2271d\" d=\"M", x_of(1), " 0V", axis, "\"/>");
    for (const auto& [heat, label] : {std::pair(0.0, "0"), {0.5, "0.5"}, {1.0, "1: the threshold"}})
        svg += cat("<text text-anchor=\"middle\" y=\"118\" x=\"", x_of(heat), "\">", label, "</text>");
    for (const auto& [column, samples] : columns) {
        const double step = std::min<double>(dot, (axis - 2.0 * dot) / static_cast<double>(samples.size()));
        double y = axis - dot + step;
        for (const GoodImage* sample : samples) {
            svg += cat("<circle r=\"4\" class=\"", status_name(sample->status), "\" cx=\"",
                       x_of(thresholds.heat(sample->score)), "\" cy=\"", two_places(y -= step), "\"><title>",
                       html_text(sample->name), "</title></circle>");
        }
    }
    return svg + "</svg>\n";
}

std::string row(const std::string& title, const std::string& text) {
    return cat("<tr><th>", html_text(title), "<td>", html_text(text), '\n');
}

}  // namespace

Json samples_json(const GoodImages& samples, const Thresholds& thresholds) {
    Json list = Json::array();
    for (const GoodImage& sample : samples) {
        list.push_back({{"file", sample.name},
                        {"status", status_name(sample.status)},
                        {"score", has_score(sample) ? Json(thresholds.heat(sample.score)) : Json()},
                        {"fold", has_score(sample) ? Json(sample.fold) : Json()},
                        {"note", sample.note.empty() ? Json() : Json(sample.note)}});
    }
    return list;
}

std::string report_html(const Json& summary, const GoodImages& samples, const Thresholds& thresholds,
                        const DraftModel& draft) {
    std::vector<const GoodImage*> scored;
    std::string left_out;
    for (const GoodImage& sample : samples) {
        if (has_score(sample)) scored.push_back(&sample);
        if (!sample.is_learned()) left_out += row(sample.name, sample.note);
    }
    std::ranges::stable_sort(scored, std::greater(), &GoodImage::score);

    const auto text = [&](const char* key) {
        return summary[key].is_string() ? summary[key].get<std::string>() : summary[key].dump();
    };
    const std::string title = html_text(cat(text("model"), ", learned from ", text("learned"), " good parts"));
    std::string page = cat(
        head, "<title>", title, "</title><h1>", title, "</h1><table>", row("Images", text("folder")),
        row("Backbone", cat(text("backbone"), ", at ", text("width"), " x ", text("height"),
                            summary["tiles"].get<bool>() ? ", in tiles" : "")),
        row("Memory bank", text("patches") + " patches"),
        row("Threshold",
            cat("A part with a score above 1 has an anomaly. Its region reaches as far as the heat is above ",
                two_places(summary["grow_threshold"]), '.')),
        row("Held out",
            cat(text("held_out_rejected"), " of the ", text("learned"),
                " good parts scored above 1. Good parts cannot show which defects are found: try defective ones too.")),
        "</table>\n");
    if (!left_out.empty()) page += cat("<h2>Left out</h2><table>", left_out, "</table>\n");
    page += cat("<h2>Held-out scores</h2><p>The parts were split into ", text("folds"),
                " groups. Each group was scored by a model that had learned only the others.</p>",
                chart_of(scored, thresholds),
                "<h2>Held-out parts, highest score first</h2><p>Colour shows what was least like the other parts. "
                "If it lies on a defect, remove that image and learn again.</p><div class=\"parts\">\n");
    for (const GoodImage* sample : std::span(scored).first(std::min(scored.size(), most_pictures))) {
        page += cat("<figure class=\"", status_name(sample->status), "\"><div><img alt=\"\" src=\"",
                    picture_of(*sample, thresholds, draft), "\"></div><figcaption><b>",
                    two_places(thresholds.heat(sample->score)), "</b> ", html_text(sample->name),
                    sample->is_learned() ? "" : " (left out)", "</figcaption></figure>\n");
    }
    return page + "</div></html>\n";
}

}  // namespace sconce::learn
