#pragma once

#include <sconce/sconce.h>

#include <array>
#include <cstdint>

namespace sconce {

/// How one model's requests have ended, and how long the last ones took.
class RequestCounts {
public:
    void began();

    /// `total_ms` counts only for SCONCE_OK.
    void ended(sconce_status status, double total_ms);

    /// Only the counts of requests are filled in.
    const sconce_statistics& statistics() const { return counts_; }

    /// Only the counts and the latencies are filled in.
    sconce_health health() const;

private:
    sconce_statistics counts_{};
    std::array<double, 1024> latencies_{};
    std::uint64_t timed_ = 0;
};

}  // namespace sconce
