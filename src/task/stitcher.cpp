#include "task/stitcher.hpp"

#include <cmath>

#include "task/canvas.hpp"

namespace sconce {

void Stitcher::keep_masks(const HostMemory& memory, std::optional<sconce_rect> canvas) {
    memory_ = &memory;
    canvas_ = canvas;
}

Bounds Stitcher::bounds_of(const sconce_rect& rect) const {
    const auto top = static_cast<double>(first_row_ + rect.y);
    return {static_cast<double>(rect.x), top, static_cast<double>(rect.x + rect.width), top + rect.height};
}

void Stitcher::add(const Findings& tile, const Placement& placement, const BytesOf& bytes_of) {
    if (tile.painting) add_painting(*tile.painting);
    if (tile.anomaly_score) anomaly_score_ = std::max(anomaly_score_.value_or(-INFINITY), *tile.anomaly_score);
    if (!tile.boxes) return;
    std::vector<FoundObject> objects;
    for (const Item& box : *tile.boxes) {
        FoundObject& object = objects.emplace_back(FoundObject{box});
        object.box.y += static_cast<double>(first_row_);
        if (!tile.box_masks) continue;
        const BoxMaskBlock& mask = (*tile.box_masks)[objects.size() - 1];
        const std::span<const std::byte> pixels = bytes_of(mask.data);
        object.mask_bounds = bounds_of(mask.bounds);
        if (!pixels.empty()) object.mask.assign(reinterpret_cast<const char*>(pixels.data()), pixels.size());
    }
    merger_.add({bounds_of(placement.roi), bounds_of(placement.canvas)}, std::move(objects),
                recipe_.output.class_aware);
}

void Stitcher::lease_canvas(const Painting& like) {
    const std::uint64_t pixels = std::uint64_t{canvas_->width} * canvas_->height;
    mask_ = (*memory_)(pixels * like.bytes_per_pixel, Purpose::output);
    if (like.heat != nullptr) heat_ = (*memory_)(pixels * sizeof(float), Purpose::output);
    if (canvas_->width == area_.width && canvas_->height == area_.height) return;
    fill_with_background(mask_.bytes, like.bytes_per_pixel, like.background);
    std::fill(heat_.bytes.begin(), heat_.bytes.end(), std::byte{0});
}

void Stitcher::add_painting(const Painting& tile) {
    if (canvas_) {
        if (mask_.bytes.empty()) lease_canvas(tile);
        paste(tile.mask, tile.canvas, mask_.bytes.data(), *canvas_, tile.bytes_per_pixel);
        if (tile.heat != nullptr) paste(tile.heat, tile.canvas, heat_.bytes.data(), *canvas_, sizeof(float));
    }
    Painting& band = band_.emplace(tile);
    if (!recipe_.output.regions) return;

    band.canvas = {area_.x, tile.canvas.y, area_.width, tile.canvas.height};
    band.seen = {0, 0, area_.width, tile.canvas.height};
    const std::size_t pixels = std::size_t{area_.width} * tile.canvas.height;
    const std::size_t score_bytes = tile.heat != nullptr ? sizeof *tile.heat : sizeof *tile.confidence;
    band_mask_.resize(pixels * tile.bytes_per_pixel);
    band_scores_.resize(pixels * score_bytes);
    paste(tile.mask, tile.canvas, band_mask_.data(), band.canvas, tile.bytes_per_pixel);
    band.mask = band_mask_.data();
    if (tile.heat != nullptr) {
        paste(tile.heat, tile.canvas, band_scores_.data(), band.canvas, score_bytes);
        band.heat = reinterpret_cast<const float*>(band_scores_.data());
    } else {
        paste(tile.confidence, tile.canvas, band_scores_.data(), band.canvas, score_bytes);
        band.confidence = reinterpret_cast<const std::uint16_t*>(band_scores_.data());
    }
}

void Stitcher::end_band(const Placement& of_its_tile, bool last) {
    if (band_ && recipe_.output.regions) {
        const auto min_area = static_cast<std::uint64_t>(recipe_.output.min_area);
        tracer_.add(*band_, first_row_, min_area);
        if (last || memory_ == nullptr) tracer_.close(*band_, min_area, last);
    }
    for (FoundObject& object : merger_.take(last ? INFINITY : bounds_of(of_its_tile.roi).top, memory_ == nullptr))
        objects_.push_back(std::move(object));
}

void Stitcher::finish(Findings& whole, bool has_maps) {
    if (recipe_.task == TaskKind::detect) return give_boxes(whole, has_maps && memory_ != nullptr);
    if (recipe_.task == TaskKind::anomaly) whole.anomaly_score = anomaly_score_.value_or(0);
    if (has_maps && recipe_.output.regions) whole.regions = tracer_.take();
    if (mask_.bytes.empty()) return;
    const auto [left, top, width, height] = *canvas_;
    whole.mask = {width, height, band_->bytes_per_pixel, mask_.span};
    whole.background = band_->background;
    whole.painting = {.mask = mask_.bytes.data(),
                      .bytes_per_pixel = band_->bytes_per_pixel,
                      .canvas = *canvas_,
                      .seen = {area_.x - left, area_.y - top, area_.width, area_.height},
                      .background = band_->background,
                      .label = band_->label};
    if (!heat_.bytes.empty()) whole.heat_map = {"heat_map", Type::float32, {height, width}, heat_.span};
}

void Stitcher::give_boxes(Findings& whole, bool with_masks) {
    std::stable_sort(objects_.begin(), objects_.end(),
                     [](const FoundObject& a, const FoundObject& b) { return a.box.score > b.box.score; });
    std::uint64_t bytes = 0;
    whole.boxes.emplace();
    for (const FoundObject& object : objects_) {
        whole.boxes->push_back(object.box);
        bytes += object.mask.size();
    }
    if (!with_masks) return;
    const HostBuffer host = bytes > 0 ? (*memory_)(bytes, Purpose::output) : HostBuffer{};
    const auto word = [](double value) { return static_cast<std::uint32_t>(value); };
    std::uint64_t at = 0;
    whole.box_masks.emplace();
    for (const auto& [box, bounds, mask] : objects_) {
        if (!mask.empty()) std::memcpy(host.bytes.data() + at, mask.data(), mask.size());
        whole.box_masks->push_back(
            {{word(bounds.left), word(bounds.top), word(bounds.right - bounds.left), word(bounds.bottom - bounds.top)},
             host.part(at, mask.size())});
        at += mask.size();
    }
}

}  // namespace sconce
