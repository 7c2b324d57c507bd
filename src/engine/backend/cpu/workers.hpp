#pragma once

#include <cstdint>
#include <functional>

namespace sconce::cpu {

/// The threads that a layer may use.
struct Workers {
    using Work = std::function<void(int worker)>;
    using Start = std::function<void(int count, const Work& work)>;

    /// Those that parallel_rows() uses.
    Workers(int threads);  // NOLINT(google-explicit-constructor): a number of threads is all that most callers have
    Workers(int threads, Start starter) : count(threads), start(std::move(starter)) {}

    int count;
    Start start;  ///< Calls the work once for each worker, and returns when all have ended.

    /// Each worker begins with its own run of the shares, which is likely to be in its cache from the layer before,
    /// and then helps the others. No worker's number reaches `threads` or `shares`.
    void share(std::int64_t shares, int threads, const std::function<void(std::int64_t share, int worker)>& work) const;

    /// The same with as many threads as rows of that many operations are worth.
    void share_rows(std::int64_t rows, std::int64_t operations,
                    const std::function<void(std::int64_t row)>& work) const;
};

}  // namespace sconce::cpu
