#include "session/web.hpp"

#include <cstring>
#include <utility>

#include "log/log.hpp"

namespace sconce {

WebSession::WebSession(std::shared_ptr<ModelSession> model, std::uint64_t first_row)
    : model_(std::move(model)), position_{.first_row = first_row} {
    const std::string why_not = model_->version()->opened().why_no_web;
    if (!why_not.empty()) fail(SCONCE_ERROR_RECIPE, why_not);
}

WebSession::~WebSession() {
    try {
        if (rows_ > 0) log::write(SCONCE_LOG_ERROR, "a web was released without a flush. " + unreported_rows());
    } catch (...) {
        // There is no memory for the line.
    }
}

std::string WebSession::unreported_rows() const {
    return cat("The web's rows ", position_.first_row + position_.reported_to, " to ",
               position_.first_row + position_.top + rows_ - 1, " are not fully inspected");
}

Frame WebSession::check(const sconce_frame& given) const try {
    const Frame strip = check_frame(given);
    const std::string camera = camera_of(given);
    if (given.reference != nullptr) fail(SCONCE_ERROR_FRAME, "a strip takes no reference");
    const PixelFormat& format = *strip.format;
    if (strip.roi.width != strip.width || strip.roi.height != strip.height)
        fail(SCONCE_ERROR_FRAME, "a strip takes no region of interest. Give a narrower width with the same stride");
    if (strip.unbroken) {
        fail(SCONCE_ERROR_FRAME, "the rows of a strip must start on whole bytes, and ", strip.width, " pixels of ",
             format.name, " do not fill them");
    }
    if (format.arrangement == Arrangement::bayer && strip.height % 2 != 0)
        fail(SCONCE_ERROR_FRAME, "a ", format.name, " strip must have an even height, but has ", strip.height);
    if (position_.top + rows_ + strip.height > UINT64_MAX - position_.first_row)
        fail(SCONCE_ERROR_FRAME, "the strip's rows would be numbered beyond ", UINT64_MAX);
    if (rows_ == 0) return strip;
    if (strip.format != like_.format || strip.width != like_.width ||
        strip.significant_bits != like_.significant_bits) {
        fail(SCONCE_ERROR_FRAME, "the strip is ", format.name, " and ", strip.width, " wide, but the web is ",
             like_.format->name, " and ", like_.width, " wide",
             strip.significant_bits != like_.significant_bits ? ", with other significant bits" : "",
             ". Flush the web before such a change");
    }
    if (camera != camera_ || strip.pixel_width_mm != like_.pixel_width_mm ||
        strip.pixel_height_mm != like_.pixel_height_mm) {
        fail(SCONCE_ERROR_FRAME, "the strip has the camera \"", camera, "\" and pixels of ", strip.pixel_width_mm,
             " x ", strip.pixel_height_mm, " mm, but the web has \"", camera_, "\" and ", like_.pixel_width_mm, " x ",
             like_.pixel_height_mm, " mm. Flush the web before such a change");
    }
    check_size(strip.width, std::uint64_t{rows_} + strip.height, SCONCE_ERROR_FRAME);
    return strip;
} catch (const Error& error) {
    fail(error.status(), InferenceRequest::tagged({given.tag}, error.what()));
}

std::byte* WebSession::row(std::size_t plane, std::uint64_t y) const {
    return buffer_.bytes().data() + (plane * capacity_ + y) * like_.planes[0].row_bytes;
}

void WebSession::make_room(std::uint64_t rows) {
    const std::size_t planes = like_.format->planes();
    const std::uint64_t row_bytes = like_.planes[0].row_bytes;
    if (rows_ == 0) capacity_ = buffer_.span.length / planes / row_bytes;
    if (rows <= capacity_) return;
    const std::uint64_t capacity = rows + rows / 2;
    const Slice larger = model_->lend(planes * capacity * row_bytes);
    for (std::size_t plane = 0; plane < planes && rows_ > 0; ++plane)
        std::memcpy(larger.bytes().data() + plane * capacity * row_bytes, row(plane, 0),
                    static_cast<std::size_t>(rows_ * row_bytes));
    buffer_ = larger;
    capacity_ = capacity;
}

void WebSession::push(const sconce_frame& given, const Deliver& deliver) {
    const std::lock_guard lock(mutex_);
    const Frame strip = check(given);
    camera_ = camera_of(given);
    if (strip.format != like_.format || strip.significant_bits != like_.significant_bits) signal_ = Signal::black;
    like_ = strip;
    make_room(rows_ + strip.height);
    for (std::size_t plane = 0; plane < strip.format->planes(); ++plane)
        strip.planes[plane].pack_into(row(plane, rows_));
    send(&strip, deliver);
}

void WebSession::flush(const Deliver& deliver) {
    const std::lock_guard lock(mutex_);
    if (rows_ == 0) fail(SCONCE_ERROR_NOT_COMPUTED, "the web has no strip to flush");
    send(nullptr, deliver);
}

void WebSession::send(const Frame* strip, const Deliver& deliver) try {
    const bool last = strip == nullptr;
    const std::uint32_t added = last ? 0 : strip->height;
    const std::uint32_t rows = rows_ + added;
    const std::uint64_t row_bytes = like_.planes[0].row_bytes;
    sconce_frame held{
        0, like_.format->code,   like_.width,           rows,           {}, {}, like_.tag, like_.significant_bits,
        0, like_.pixel_width_mm, like_.pixel_height_mm, camera_.c_str()};
    for (std::size_t plane = 0; plane < like_.format->planes(); ++plane)
        held.planes[plane] = {row(plane, 0), rows * row_bytes, static_cast<std::int64_t>(row_bytes)};
    const std::shared_ptr<InferenceRequest> request = model_->new_request({like_.tag});
    const auto tally = std::make_shared<rules::WebTally>(tally_);
    tally->first_row = position_.first_row;
    tally->top = position_.top;
    request->set_web(tally);
    Signal signal = signal_;
    const auto fill = [&](message::Run& message) {
        if (request->product().version->opened().assumes_16_bits && signal != Signal::certain) {
            if (!last) signal = std::max(signal, signal_in(*strip));
            if (signal == Signal::shallow) held.significant_bits = SCONCE_BITS_UNKNOWN;
        }
        request->add_frame(held, buffer_);
        message.web = WebBlock{.first_row = position_.first_row,
                               .top = position_.top,
                               .last = last,
                               .state = position_.state,
                               .history = request->hold(history_).span};
    };
    const std::shared_ptr<Result> result = request->run(fill).at(0);
    const std::shared_ptr<const rules::Rules>& in_force = request->product().rules;
    std::optional<WebBlock>& answer = result->block.web;
    if (!answer || (!last && (answer->top - position_.top >= rows || answer->history_kept > history_.span.length)))
        fail(SCONCE_ERROR_INTERNAL, "the engine's answer to a strip does not say what to keep");
    judge_by_earlier_rules(*result, in_force.get(), request->frames()[0]);
    result->block.height = added;

    WebBlock next{.first_row = position_.first_row,
                  .top = answer->top,
                  .last = last,
                  .state = std::exchange(answer->state, {}),
                  .history_kept = answer->history_kept,
                  .history_added = std::exchange(answer->history_added, {}),
                  .reported_to = answer->reported_to};
    Slice history = last ? Slice() : room_for_history(next);
    rules_.reserve(rules_.size() + 1);
    deliver(result);

    signal_ = signal;
    tally_ = last ? rules::WebTally() : std::move(*tally);
    if (rules_.empty() || rules_.back().rules != in_force) rules_.push_back({in_force});
    rules_.back().end = position_.top + rows;
    std::erase_if(rules_, [&](const EarlierRules& earlier) { return last || earlier.end <= next.reported_to; });
    move_on(next, rows, std::move(history));
} catch (const Error& error) {
    if (rows_ == 0) throw;
    fail(error.status(), error.what(), ". ", unreported_rows(), " until a push or a flush succeeds");
}

/// A strip's defects are reported by later calls, so a change of rules must not let those of the last product pass.
void WebSession::judge_by_earlier_rules(Result& result, const rules::Rules* in_force, const FrameBlock& frame) const {
    for (const EarlierRules& earlier : rules_) {
        if (result.judgement && !result.judgement->reasons.empty()) return;
        if (!earlier.rules || earlier.rules.get() == in_force) continue;
        rules::WebTally uncounted{position_.first_row, position_.top};
        Judgement judgement = rules::judge(*earlier.rules, result, frame, &uncounted);
        std::erase_if(judgement.reasons, [&](const Reason& reason) {
            if (reason.index < 0) return result.block.web->judged_from >= earlier.end;
            const Item& item = result.items(reason.list).at(static_cast<std::size_t>(reason.index));
            return item.row - position_.first_row >= earlier.end;
        });
        if (!judgement.reasons.empty()) result.judgement = std::move(judgement);
    }
}

/// Only the engine's host side reads it, so it need not be pinned as the pool's buffers are.
Slice WebSession::room_for_history(const WebBlock& next) const {
    constexpr std::uint64_t least = 1U << 20;
    const std::uint64_t size = next.history_kept + next.history_added.size();
    if (size == 0) return {};
    if (history_.buffer && size <= history_.buffer->size()) return {history_.buffer, {history_.span.buffer, 0, size}};
    const auto larger = std::make_shared<SharedBuffer>(std::max(2 * size, least));
    std::copy_n(history_.bytes().data(), next.history_kept, larger->data());
    return {larger, {larger->id(), 0, size}};
}

void WebSession::move_on(WebBlock& next, std::uint32_t rows, Slice history) noexcept {
    const auto done = next.last ? rows : static_cast<std::uint32_t>(next.top - position_.top);
    rows_ = rows - done;
    for (std::size_t plane = 0; plane < like_.format->planes() && done > 0; ++plane)
        std::memmove(row(plane, 0), row(plane, done), static_cast<std::size_t>(rows_ * like_.planes[0].row_bytes));
    history_ = std::move(history);
    const std::string added = std::move(next.history_added);
    if (history_.buffer) std::memcpy(history_.bytes().data() + next.history_kept, added.data(), added.size());
    position_ = next.last ? WebBlock{.first_row = position_.first_row + position_.top + rows} : std::move(next);
}

}  // namespace sconce
