#pragma once

#include "rules/judge.hpp"
#include "session/model.hpp"
#include "transport/pinned_buffer.hpp"

namespace sconce {

/// An image without end. It keeps the rows that tiles still need, and all that the engine has to remember, so a web
/// outlives a worker and a failed push changes nothing.
class Web final : public Handled {
public:
    static constexpr const char* kind_name = "web";
    const char* kind() const override { return kind_name; }

    Web(std::shared_ptr<Model> model, std::uint64_t first_row);

    /// Logs the rows that no result has been given for.
    ~Web() override;
    Web(const Web&) = delete;
    Web& operator=(const Web&) = delete;

    /// Each gives a result's handle, since nothing may fail once the web has moved on.
    void* push(const Frame& strip);
    void* flush();

private:
    /// The rules that were in force when the rows before `end` were pushed.
    struct EarlierRules {
        std::shared_ptr<const line::Rules> rules;
        std::uint64_t end = 0;
    };

    void check(const Frame& strip) const;
    void make_room(std::uint64_t rows);
    std::byte* row(std::size_t plane, std::uint64_t y) const;
    std::string unreported_rows() const;

    /// Sends the rows that it holds and the strip's, which lie after them. Without a strip it ends the web.
    void* send(const Frame* strip);
    void judge_by_earlier_rules(Result& result, const std::shared_ptr<const line::Rules>& rules,
                                std::uint32_t rows) const;
    Slice room_for_history(const WebBlock& next) const;

    /// Forgets the rows that the engine no longer needs, of the `rows` that it was sent.
    void move_on(WebBlock& next, std::uint32_t rows, Slice history) noexcept;

    std::shared_ptr<Model> model_;
    std::mutex mutex_;
    WebBlock position_;
    Slice history_;                  ///< Its span is the part in use.
    Frame like_;                     ///< A strip of this web, less its pixels.
    Signal signal_ = Signal::black;  ///< Of all strips so far, since one may be dark.
    std::shared_ptr<line::WebCounts> counts_ = std::make_shared<line::WebCounts>();
    std::vector<EarlierRules> rules_;  ///< For the rows that have not been reported, oldest first.

    /// Each plane has room for `capacity_` rows.
    Slice buffer_;
    std::optional<PinnedBuffer> pinned_;
    std::uint64_t capacity_ = 0;
    std::uint32_t rows_ = 0;
};

}  // namespace sconce
