#include "cpu/workers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

#include "memory/threads.hpp"

namespace sconce::cpu {

Workers::Workers(int threads)
    : Workers(threads, [](int workers, const Work& work) {
          constexpr int worth_a_thread_each = INT32_MAX;
          parallel_rows(worth_a_thread_each, workers, [&](int first, int last) {
              for (int worker = first; worker < last; ++worker) work(worker);
          });
      }) {}

void Workers::share(std::int64_t shares, int threads, const std::function<void(std::int64_t, int)>& work) const {
    const std::int64_t runs = std::min<std::int64_t>(threads, shares);
    if (runs <= 1) {
        for (std::int64_t share = 0; share < shares; ++share) work(share, 0);
        return;
    }
    struct Cursor {
        std::atomic<std::int64_t> taken = 0;
        std::array<char, 120> own_cache_lines{};
    };
    std::vector<Cursor> all(static_cast<std::size_t>(runs));
    start(static_cast<int>(runs), [&](int worker) {
        for (std::int64_t turn = 0; turn < runs; ++turn) {
            const std::int64_t run = (worker + turn) % runs;
            const std::int64_t first = shares * run / runs;
            const std::int64_t end = shares * (run + 1) / runs;
            std::atomic<std::int64_t>& taken = all[static_cast<std::size_t>(run)].taken;
            for (std::int64_t share = first + taken++; share < end; share = first + taken++) work(share, worker);
        }
    });
}

void Workers::share_rows(std::int64_t rows, std::int64_t operations,
                         const std::function<void(std::int64_t)>& work) const {
    constexpr std::int64_t worth_a_thread = 16384;
    const auto threads = static_cast<int>(std::clamp<std::int64_t>(rows * operations / worth_a_thread, 1, count));
    share(rows, threads, [&](std::int64_t row, int /*worker*/) { work(row); });
}

}  // namespace sconce::cpu
