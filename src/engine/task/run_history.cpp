#include "task/run_history.hpp"

#include <algorithm>

#include "protocol/wire.hpp"

namespace sconce {

std::uint64_t RunHistory::add(const Places& earlier, const std::vector<PixelRun>& runs) {
    const std::uint64_t place = bytes_.size() + added_.size();
    added_ += wire::pack(earlier, runs);
    return place;
}

void RunHistory::read(Places places, std::vector<PixelRun>& runs) const {
    if (places.empty()) return;
    std::vector<wire::Reader> chunks;
    while (!places.empty()) {
        const auto place = static_cast<std::size_t>(std::min<std::uint64_t>(places.back(), bytes_.size()));
        places.pop_back();
        chunks.emplace_back(bytes_.substr(place))(places);
    }
    // The oldest first, which is the order of their rows unless regions have joined.
    std::vector<PixelRun> all;
    for (auto chunk = chunks.rbegin(); chunk != chunks.rend(); ++chunk) (*chunk)(all);
    all.insert(all.end(), runs.begin(), runs.end());
    runs = std::move(all);
}

bool RunHistory::is_mostly_stale(std::uint64_t runs) const {
    constexpr std::uint64_t slack = 1U << 18;
    return bytes_.size() > 2 * runs * sizeof(PixelRun) + slack;
}

}  // namespace sconce
