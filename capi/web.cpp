#include "web.hpp"

#include <cstring>
#include <utility>

#include "request.hpp"

namespace sconce {

Web::Web(std::shared_ptr<Model> model, std::uint64_t first_row) : model_(std::move(model)), first_row_(first_row) {
    const std::string why_not = model_->generation()->opened().why_no_web;
    if (!why_not.empty()) fail(SCONCE_ERROR_RECIPE, why_not);
}

void Web::check(const Frame& strip) const {
    const PixelFormat& format = *strip.format;
    if (strip.roi.width != strip.width || strip.roi.height != strip.height)
        fail(SCONCE_ERROR_FRAME, "a strip takes no region of interest. Give a narrower width with the same stride");
    if (strip.unbroken) {
        fail(SCONCE_ERROR_FRAME, "the rows of a strip must start on whole bytes, and ", strip.width, " pixels of ",
             format.name, " do not fill them");
    }
    if (format.arrangement == Arrangement::bayer && strip.height % 2 != 0)
        fail(SCONCE_ERROR_FRAME, "a ", format.name, " strip must have an even height, but has ", strip.height);
    if (rows_ == 0) return;
    if (strip.format != like_.format || strip.width != like_.width ||
        strip.significant_bits != like_.significant_bits) {
        fail(SCONCE_ERROR_FRAME, "the strip is ", format.name, " and ", strip.width, " wide, but the web is ",
             like_.format->name, " and ", like_.width, " wide",
             strip.significant_bits != like_.significant_bits ? ", with other significant bits" : "",
             ". Flush the web before such a change");
    }
}

std::byte* Web::row(std::size_t plane, std::uint64_t y) const {
    return buffer_.bytes().data() + (plane * capacity_ + y) * like_.planes[0].row_bytes;
}

void Web::make_room(std::uint64_t rows) {
    const std::size_t planes = like_.format->planes();
    const std::uint64_t row_bytes = like_.planes[0].row_bytes;
    if (rows_ == 0) capacity_ = buffer_.span.length / planes / row_bytes;
    if (rows <= capacity_) return;
    const std::uint64_t capacity = rows + rows / 2;
    const Slice larger = model_->lend(planes * capacity * row_bytes);
    for (std::size_t plane = 0; plane < planes && rows_ > 0; ++plane)
        std::memcpy(larger.bytes().data() + plane * capacity * row_bytes, row(plane, 0), rows_ * row_bytes);
    loan_.emplace(larger, true);
    buffer_ = larger;
    capacity_ = capacity;
}

std::shared_ptr<Result> Web::push(const Frame& strip) {
    const std::lock_guard lock(mutex_);
    check(strip);
    check_size(strip.width, std::uint64_t{rows_} + strip.height, SCONCE_ERROR_FRAME);
    if (position_.top + rows_ + strip.height > UINT64_MAX - first_row_)
        fail(SCONCE_ERROR_FRAME, "the strip's rows would be numbered beyond ", UINT64_MAX);
    like_ = strip;
    make_room(rows_ + strip.height);
    for (std::size_t plane = 0; plane < strip.format->planes(); ++plane)
        strip.planes[plane].pack_into(row(plane, rows_));
    std::shared_ptr<Result> result = send(rows_ + strip.height, false, strip.tag);
    result->block.height = strip.height;
    return result;
}

std::shared_ptr<Result> Web::flush() {
    const std::lock_guard lock(mutex_);
    if (rows_ == 0) fail(SCONCE_ERROR_NOT_COMPUTED, "the web has no strip to flush");
    std::shared_ptr<Result> result = send(rows_, true, like_.tag);
    result->block.height = 0;
    return result;
}

std::shared_ptr<Result> Web::send(std::uint32_t rows, bool last, std::uint64_t tag) {
    const std::size_t planes = like_.format->planes();
    const std::uint64_t row_bytes = like_.planes[0].row_bytes;
    sconce_frame held{0, like_.format->code, like_.width, rows, {}, {}, tag, like_.significant_bits, 0};
    for (std::size_t plane = 0; plane < planes; ++plane)
        held.planes[plane] = {row(plane, 0), rows * row_bytes, static_cast<std::int64_t>(row_bytes)};
    const auto request = std::make_shared<Request>(model_, std::vector{tag}, sconce_submission{});
    request->count_rows_from(first_row_);
    request->submit([&](message::Run& message) {
        message.frames.push_back(request->stage(check_frame(held)));
        message.web = WebBlock{.top = position_.top, .last = last, .state = position_.state};
    });
    std::shared_ptr<Result> result = request->wait_and_take().at(0);

    std::optional<WebBlock> next = std::exchange(result->block.web, std::nullopt);
    if (!next || (!last && next->top - position_.top >= rows))
        fail(SCONCE_ERROR_INTERNAL, "the engine's answer to a strip does not say which rows to keep");
    const auto done = last ? rows : static_cast<std::uint32_t>(next->top - position_.top);
    rows_ = rows - done;
    for (std::size_t plane = 0; plane < planes && done > 0; ++plane)
        std::memmove(row(plane, 0), row(plane, done), rows_ * row_bytes);
    if (last) first_row_ += position_.top + rows;
    position_ = last ? WebBlock() : std::move(*next);
    return result;
}

}  // namespace sconce
