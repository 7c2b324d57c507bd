#pragma once

#include "loan.hpp"
#include "model.hpp"

namespace sconce {

/// An image without end. It keeps the rows that tiles still need, and all that the engine has to remember, so a web
/// outlives a worker and a failed push changes nothing.
class Web final : public Handled {
public:
    static constexpr const char* kind_name = "web";
    const char* kind() const override { return kind_name; }

    Web(std::shared_ptr<Model> model, std::uint64_t first_row);

    std::shared_ptr<Result> push(const Frame& strip);
    std::shared_ptr<Result> flush();

private:
    void check(const Frame& strip) const;
    void make_room(std::uint64_t rows);
    std::byte* row(std::size_t plane, std::uint64_t y) const;

    /// Sends the first `rows` rows, and forgets those that the engine no longer needs.
    std::shared_ptr<Result> send(std::uint32_t rows, bool last, std::uint64_t tag);

    std::shared_ptr<Model> model_;
    std::mutex mutex_;
    std::uint64_t first_row_;
    WebBlock position_;
    Frame like_;  ///< A strip of this web, less its pixels.

    /// Each plane has room for `capacity_` rows.
    Slice buffer_;
    std::optional<Loan> loan_;
    std::uint64_t capacity_ = 0;
    std::uint32_t rows_ = 0;
};

}  // namespace sconce
