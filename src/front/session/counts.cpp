#include "session/counts.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace sconce {
namespace {

/// By nearest rank.
double percentile(std::span<const double> sorted, double share) {
    return sorted.empty() ? 0
                          : sorted[static_cast<std::size_t>(std::ceil(share * static_cast<double>(sorted.size()))) - 1];
}

}  // namespace

void RequestCounts::began() {
    ++counts_.submitted;
    ++counts_.in_flight;
}

void RequestCounts::ended(sconce_status status, double total_ms) {
    --counts_.in_flight;
    switch (status) {
        case SCONCE_OK:
            ++counts_.completed;
            if (total_ms > 0) latencies_[timed_++ % latencies_.size()] = total_ms;
            break;
        case SCONCE_ERROR_QUEUE_FULL:
            ++counts_.refused;
            break;
        case SCONCE_ERROR_DROPPED:
            ++counts_.dropped;
            break;
        case SCONCE_ERROR_EXPIRED:
            ++counts_.expired;
            break;
        case SCONCE_ERROR_CANCELLED:
            ++counts_.cancelled;
            break;
        default:
            ++counts_.failed;
    }
}

sconce_health RequestCounts::health() const {
    auto copy = latencies_;
    const std::span sorted(copy.data(), static_cast<std::size_t>(std::min<std::uint64_t>(timed_, copy.size())));
    std::sort(sorted.begin(), sorted.end());
    return {.p50_ms = percentile(sorted, 0.5),
            .p95_ms = percentile(sorted, 0.95),
            .p99_ms = percentile(sorted, 0.99),
            .max_ms = percentile(sorted, 1),
            .submitted = counts_.submitted,
            .completed = counts_.completed,
            .failed = counts_.failed,
            .in_flight = counts_.in_flight,
            .refused = counts_.refused,
            .dropped = counts_.dropped,
            .expired = counts_.expired,
            .cancelled = counts_.cancelled};
}

}  // namespace sconce
