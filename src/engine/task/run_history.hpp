// The runs of a web's long regions. The front library holds the bytes, and a strip reads only those that it needs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "task/contour.hpp"

namespace sconce {

/// Chunks of runs, each of which names the earlier chunks of its region. A chunk never changes, so a strip that fails
/// leaves the history as it was.
class RunHistory {
public:
    using Places = std::vector<std::uint64_t>;

    RunHistory() = default;
    explicit RunHistory(std::string_view bytes) : bytes_(bytes) {}

    /// Returns the new chunk's place.
    std::uint64_t add(const Places& earlier, const std::vector<PixelRun>& runs);

    /// Puts the runs of those chunks, and of all that they name, before `runs`. No chunk is one that add() has made.
    void read(Places places, std::vector<PixelRun>& runs) const;

    /// Whether most of it is of regions that have ended, if `runs` are still needed.
    bool is_mostly_stale(std::uint64_t runs) const;

    /// The bytes that it began with, and those to put after them.
    std::uint64_t kept() const { return bytes_.size(); }
    std::string& added() { return added_; }

private:
    std::string_view bytes_;
    std::string added_;
};

}  // namespace sconce
