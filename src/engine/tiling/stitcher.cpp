#include "tiling/stitcher.hpp"

#include <cmath>
#include <utility>

#include "base/text.hpp"

namespace sconce {
namespace {

/// What a web keeps of one open region, and of all together. A run takes 16 bytes.
constexpr std::uint64_t most_runs_of_a_region = 1U << 18, most_open_runs = 1U << 22;

/// Widens `whole.seen` to hold what the network saw of a tile, which lies to the right of the earlier ones or below.
void add_seen(const MaskView& tile, MaskView& whole) {
    if (tile.seen.width == 0 || tile.seen.height == 0) return;
    const std::uint32_t left = tile.canvas.x + tile.seen.x - whole.canvas.x;
    const std::uint32_t top = tile.canvas.y + tile.seen.y - whole.canvas.y;
    sconce_rect& seen = whole.seen;
    if (seen.width == 0) seen = {left, top, 0, 0};
    seen.width = std::max(seen.width, left + tile.seen.width - seen.x);
    seen.height = top + tile.seen.height - seen.y;
}

/// One with that tile's classes, and no pixels yet.
MaskView mask_view_like(const MaskView& tile, const sconce_rect& canvas) {
    return {.bytes_per_pixel = tile.bytes_per_pixel,
            .canvas = canvas,
            .background = tile.background,
            .label = tile.label,
            .seed = tile.seed};
}

}  // namespace

void Stitcher::keep_masks(const HostMemory& memory, const sconce_rect& canvas, bool with_mask) {
    with_mask_ = with_mask;
    memory_ = &memory;
    canvas_ = canvas;
}

void Stitcher::continue_web(const WebBlock& web, std::string_view history) {
    is_web_ = true;
    top_ = static_cast<std::int64_t>(web.top);
    first_row_ = web.first_row;
    history_ = RunHistory(history);
}

BoxBounds Stitcher::in_web(const sconce_rect& rect) const {
    const auto [left, top, right, bottom] = bounds_of(rect);
    return {left, top + static_cast<double>(top_), right, bottom + static_cast<double>(top_)};
}

/// Many tiles may leave something out. Past the first few, the last omission stands for all the rest.
void Stitcher::omit(const Omission& omission) {
    constexpr std::size_t most = 8;
    const auto same = std::find_if(omissions_.begin(), omissions_.end(),
                                   [&](const Omission& known) { return known.text == omission.text; });
    if (same == omissions_.end() && omissions_.size() < most) return omissions_.push_back(omission);
    Omission& known = same != omissions_.end() ? *same : omissions_.back();
    if (omission.best_score > known.best_score) known = omission;
}

void Stitcher::add(const TaskResult& tile, const Placement& placement, const BytesOf& bytes_of) {
    for (const Omission& omission : tile.omissions) omit(omission);
    if (tile.mask_view) add_mask_view(*tile.mask_view);
    if (tile.anomaly_score) anomaly_score_ = std::max(anomaly_score_.value_or(-INFINITY), *tile.anomaly_score);
    if (!tile.boxes) return;
    std::vector<FoundObject> objects;
    for (const Item& box : *tile.boxes) {
        FoundObject& object = objects.emplace_back(FoundObject{box});
        object.box.y += static_cast<double>(top_);
        if (!tile.box_masks) continue;
        const BoxMaskBlock& mask = (*tile.box_masks)[objects.size() - 1];
        const std::span<const std::byte> pixels = bytes_of(mask.data);
        object.masks.push_back({in_web(mask.bounds)});
        if (!pixels.empty()) object.masks[0].pixels.assign(reinterpret_cast<const char*>(pixels.data()), pixels.size());
    }
    merger_.add({in_web(placement.roi), in_web(placement.canvas)}, std::move(objects), recipe_.output.class_aware);
}

void Stitcher::lease_canvas(const MaskView& like) {
    const std::uint64_t pixels = std::uint64_t{canvas_->width} * canvas_->height;
    const std::uint64_t heat_bytes = like.heat != nullptr ? pixels * sizeof(float) : 0;
    const std::uint64_t mask_bytes = pixels * like.bytes_per_pixel;
    const HostBuffer both = (*memory_)(heat_bytes + mask_bytes, Purpose::output);
    heat_ = {both.bytes.first(heat_bytes), both.part(0, heat_bytes)};
    mask_ = {both.bytes.subspan(heat_bytes, mask_bytes), both.part(heat_bytes, mask_bytes)};
    whole_ = mask_view_like(like, *canvas_);
    whole_->mask = mask_.bytes.data();
    if (canvas_->width == area_.width && canvas_->height == area_.height) return;
    fill_with_background(mask_.bytes, like.bytes_per_pixel, like.background);
    std::fill(heat_.bytes.begin(), heat_.bytes.end(), std::byte{0});
}

void Stitcher::add_mask_view(const MaskView& tile) {
    if (canvas_ && tile.probabilities != nullptr) add_probabilities(tile);
    if (with_mask_) {
        if (!whole_) lease_canvas(tile);
        paste(tile.mask, tile.canvas, mask_.bytes.data(), *canvas_, tile.bytes_per_pixel);
        if (tile.heat != nullptr) paste(tile.heat, tile.canvas, heat_.bytes.data(), *canvas_, sizeof(float));
        add_seen(tile, *whole_);
    }
    if (!(with_mask_ ? recipe_.output.traces() : recipe_.output.regions)) return;
    const std::span<const MaskView> layers = tile.traced();
    bands_.resize(layers.size());
    for (std::size_t i = 0; i < layers.size(); ++i) add_to_band(layers[i], bands_[i]);
}

void Stitcher::add_probabilities(const MaskView& tile) {
    if (!probabilities_)
        probabilities_.emplace("probabilities", Shape{tile.channels, canvas_->height, canvas_->width}, *memory_);
    for (std::size_t channel = 0; channel < tile.channels; ++channel) {
        paste(tile.probabilities + channel * tile.canvas.height * tile.canvas.width, tile.canvas,
              probabilities_->values + channel * canvas_->height * canvas_->width, *canvas_, sizeof(float));
    }
}

void Stitcher::add_to_band(const MaskView& tile, Band& band) const {
    MaskView& joined = band.mask_view;
    if (tile.canvas.x == area_.x)
        joined = mask_view_like(tile, {area_.x, tile.canvas.y, area_.width, tile.canvas.height});
    add_seen(tile, joined);
    const std::size_t pixels = std::size_t{area_.width} * tile.canvas.height;
    const std::size_t score_bytes = tile.heat != nullptr ? sizeof *tile.heat : sizeof *tile.confidence;
    band.mask.resize(pixels * tile.bytes_per_pixel);
    band.scores.resize(pixels * score_bytes);
    paste(tile.mask, tile.canvas, band.mask.data(), joined.canvas, tile.bytes_per_pixel);
    joined.mask = band.mask.data();
    if (tile.heat != nullptr) {
        paste(tile.heat, tile.canvas, band.scores.data(), joined.canvas, score_bytes);
        joined.heat = reinterpret_cast<const float*>(band.scores.data());
    } else {
        paste(tile.confidence, tile.canvas, band.scores.data(), joined.canvas, score_bytes);
        joined.confidence = reinterpret_cast<const std::uint16_t*>(band.scores.data());
    }
}

std::uint64_t Stitcher::open_runs() const {
    std::uint64_t runs = 0;
    for (const RegionTracer& tracer : tracers_) runs += tracer.open_runs();
    return runs;
}

void Stitcher::trace_bands(bool last) {
    tracers_.resize(std::max(tracers_.size(), bands_.size()));
    std::size_t regions = 0;
    for (std::size_t i = 0; i < bands_.size(); ++i) {
        if (with_mask_ && bands_[i].mask_view.seed > -INFINITY) tracers_[i].prepare_to_prune(bands_.size() > 1);
        tracers_[i].read_from(history_);
        tracers_[i].add(bands_[i].mask_view, top_, min_area());
        if (last) tracers_[i].close(bands_[i].mask_view, min_area());
        regions += tracers_[i].open_regions();
    }
    if (!is_web_ || regions == 0) return;
    const std::uint64_t share = open_runs() > most_open_runs ? most_open_runs / 2 / regions : most_open_runs;
    for (std::size_t i = 0; i < bands_.size(); ++i)
        tracers_[i].cut(bands_[i].mask_view, min_area(), std::min(share, most_runs_of_a_region));
}

void Stitcher::end_band(const Placement& of_its_tile, bool last) {
    trace_bands(last);
    merger_.take(last ? INFINITY : in_web(of_its_tile.roi).top, is_web_, boxes_);
    for (const Item& box : std::exchange(boxes_.unconfirmed, {})) {
        omit({0, box.score,
              cat("one tile found ", box.label, " at (", std::llround(box.x), ", ",
                  first_row_ + static_cast<std::uint64_t>(box.y), ") with score ", rounded(box.score),
                  " in its margin, and the tile that keeps those pixels did not, so it is not listed")});
    }
}

void Stitcher::finish(TaskResult& whole, bool has_maps) {
    whole.omissions = std::move(omissions_);
    if (recipe_.task.list == SCONCE_LIST_BOXES) return give_boxes(whole, has_maps && !is_web_);
    if (recipe_.task.has(gives::anomaly)) whole.anomaly_score = anomaly_score_.value_or(0);
    if (has_maps && recipe_.output.regions) {
        whole.regions.emplace();
        for (RegionTracer& tracer : tracers_) tracer.take(*whole.regions);
        sort_regions(*whole.regions);
    }
    if (probabilities_) whole.probabilities = probabilities_->block;
    if (!whole_) return;
    RegionTracer::prune(tracers_, *whole_);
    if (probabilities_) {
        whole_->probabilities = probabilities_->values;
        whole_->channels = static_cast<std::uint32_t>(probabilities_->block.shape[0]);
    }
    whole.mask = {canvas_->width, canvas_->height, whole_->bytes_per_pixel, mask_.span};
    whole.background = whole_->background;
    whole.mask_view = whole_;
    if (!heat_.bytes.empty())
        whole.heat_map = {"heat_map", Type::float32, {canvas_->height, canvas_->width}, heat_.span};
}

void Stitcher::finish_strip(WebBlock& web) {
    const int tile_rows = recipe_.input->height;
    web.long_items = std::move(boxes_.in_parts);
    if (web.judged_to > web.judged_from) merger_.list_long(tile_rows, web.long_items);
    for (std::size_t i = 0; i < bands_.size(); ++i)
        tracers_[i].list_long(bands_[i].mask_view, min_area(), tile_rows, web.long_items);

    auto open_from = static_cast<std::int64_t>(std::min(static_cast<double>(web.judged_to), merger_.first_open_row()));
    const bool starts_anew = history_.is_mostly_stale(open_runs());
    RunHistory next = starts_anew ? RunHistory() : history_;
    for (RegionTracer& tracer : tracers_) {
        open_from = std::min(open_from, tracer.first_open_row());
        tracer.read_from(history_);
        if (starts_anew) tracer.recall();
        tracer.store(next);
    }
    web.reported_to = static_cast<std::uint64_t>(open_from);
    web.history_kept = next.kept();
    web.history_added = std::move(next.added());
}

void Stitcher::give_boxes(TaskResult& whole, bool with_masks) {
    std::vector<FoundObject>& objects = boxes_.objects;
    std::stable_sort(objects.begin(), objects.end(),
                     [](const FoundObject& a, const FoundObject& b) { return a.box.score > b.box.score; });
    std::uint64_t bytes = 0;
    whole.boxes.emplace();
    for (FoundObject& object : objects) {
        whole.boxes->push_back(object.box);
        object.masks.resize(1);
        bytes += object.masks[0].pixels.size();
    }
    if (!with_masks) return;
    const HostBuffer host = bytes > 0 ? (*memory_)(bytes, Purpose::output) : HostBuffer{};
    const auto word = [](double value) { return static_cast<std::uint32_t>(value); };
    std::uint64_t at = 0;
    whole.box_masks.emplace();
    for (const FoundObject& object : objects) {
        const auto& [bounds, mask] = object.masks[0];
        if (!mask.empty()) std::memcpy(host.bytes.data() + at, mask.data(), mask.size());
        whole.box_masks->push_back(
            {{word(bounds.left), word(bounds.top), word(bounds.right - bounds.left), word(bounds.bottom - bounds.top)},
             host.part(at, mask.size())});
        at += mask.size();
    }
}

}  // namespace sconce
