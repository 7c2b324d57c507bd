#pragma once

#include <map>

#include "admission.hpp"

namespace sconce {

/// Ends requests at their deadlines from a thread of its own, however busy the lanes and the callbacks are.
/// It lasts as long as the process.
class Deadlines {
public:
    Deadlines();

    void add(Clock::time_point when, const std::shared_ptr<Request>& request);
    void remove(Clock::time_point when, const Request& request);

private:
    [[noreturn]] void watch();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<std::pair<Clock::time_point, std::uint64_t>, std::weak_ptr<Request>> due_;
};

}  // namespace sconce
