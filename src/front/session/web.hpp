#pragma once

#include "session/model_session.hpp"

namespace sconce {

/// An image without end. It keeps the rows that tiles still need, and all that the engine has to remember, so a web
/// outlives a worker and a failed push changes nothing.
class WebSession {
public:
    /// Gives the host its result. If it fails, the web has not moved on.
    using Deliver = std::function<void(const std::shared_ptr<Result>&)>;

    WebSession(std::shared_ptr<ModelSession> model, std::uint64_t first_row);

    /// Logs the rows that no result has been given for.
    ~WebSession();
    WebSession(const WebSession&) = delete;
    WebSession& operator=(const WebSession&) = delete;

    void push(const sconce_frame& given, const Deliver& deliver);
    void flush(const Deliver& deliver);

private:
    /// The rules that were in force when the rows before `end` were pushed.
    struct EarlierRules {
        std::shared_ptr<const rules::Rules> rules;
        std::uint64_t end = 0;
    };

    Frame check(const sconce_frame& given) const;
    void make_room(std::uint64_t rows);
    std::byte* row(std::size_t plane, std::uint64_t y) const;
    std::string unreported_rows() const;

    /// Sends the rows that it holds and the strip's, which lie after them. Without a strip it ends the web.
    void send(const Frame* strip, const Deliver& deliver);
    void judge_by_earlier_rules(Result& result, const rules::Rules* in_force, const FrameBlock& frame) const;
    Slice room_for_history(const WebBlock& next) const;

    /// Forgets the rows that the engine no longer needs, of the `rows` that it was sent.
    void move_on(WebBlock& next, std::uint32_t rows, Slice history) noexcept;

    std::shared_ptr<ModelSession> model_;
    std::mutex mutex_;
    WebBlock position_;
    Slice history_;  ///< Its span is the part in use.
    Frame like_;     ///< A strip of this web, less its pixels.
    std::string camera_;
    Signal signal_ = Signal::black;  ///< Of all strips so far, since one may be dark.
    rules::WebTally tally_;
    std::vector<EarlierRules> rules_;  ///< For the rows that have not been reported, oldest first.

    /// Each plane has room for `capacity_` rows.
    Slice buffer_;
    std::uint64_t capacity_ = 0;
    std::uint32_t rows_ = 0;
};

}  // namespace sconce
