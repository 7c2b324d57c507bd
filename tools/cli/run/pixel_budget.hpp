#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace sconce::cli {

/// Holds back decoding while the images under way are large. An image's size is known only once it is decoded, so each
/// is taken to be like the last. Two may always be under way.
class PixelBudget {
public:
    class PixelShare {
    public:
        explicit PixelShare(PixelBudget& budget) : budget_(budget) {
            std::unique_lock lock(budget.mutex_);
            budget.changed_.wait(lock, [&] { return budget.shares_ < 2 || budget.bytes_ + budget.last_ <= limit; });
            ++budget.shares_;
            budget.bytes_ += bytes_ = budget.last_;
        }

        ~PixelShare() {
            const std::lock_guard lock(budget_.mutex_);
            --budget_.shares_;
            budget_.bytes_ -= bytes_;
            budget_.changed_.notify_all();
        }

        PixelShare(const PixelShare&) = delete;
        PixelShare& operator=(const PixelShare&) = delete;

        void correct(std::uint64_t bytes) {
            const std::lock_guard lock(budget_.mutex_);
            budget_.bytes_ += bytes - bytes_;
            budget_.last_ = bytes_ = bytes;
            budget_.changed_.notify_all();
        }

    private:
        PixelBudget& budget_;
        std::uint64_t bytes_ = 0;
    };

private:
    static constexpr std::uint64_t limit = std::uint64_t{1} << 30;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::size_t shares_ = 0;
    std::uint64_t bytes_ = 0, last_ = limit;
};

}  // namespace sconce::cli
