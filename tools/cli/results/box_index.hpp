// Finding the boxes that overlap another, without a look at all of them.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "results/box.hpp"

namespace sconce::cli {

struct BoxMatch {
    std::size_t index;
    double iou;
};

/// A k-d tree over the boxes' four edges, so that nested and long boxes are told apart too.
class BoxIndex {
public:
    explicit BoxIndex(const std::vector<Bounds>& boxes);

    /// The box that overlaps it most, if any has an IoU above `least`.
    std::optional<BoxMatch> best(const Bounds& box, double least = 0) const;

    /// All that overlap it, in their order.
    std::vector<std::size_t> overlapping(const Bounds& box) const;

    /// Each box may be removed once.
    void remove(std::size_t index);

private:
    /// Its own box, and all of those in the range that it is the middle of.
    struct BoxNode {
        Bounds box;
        std::size_t index = 0, left = 0;  ///< `left`: how many of that range are not removed.
        bool is_removed = false;
        std::array<double, 4> outer{},
            inner{};  ///< The left, top, right and bottom edges that lie furthest out, and in.
    };

    void build(std::size_t begin, std::size_t end);
    double bound(std::size_t begin, std::size_t end, const Bounds& box) const;
    void search(std::size_t begin, std::size_t end, const Bounds& box, BoxMatch& best) const;

    std::vector<BoxNode> nodes_;
    std::vector<std::size_t> places_;  ///< Of each box among the nodes.
};

/// For each of `first`, its partner in `second`. Those that overlap most are paired first.
std::vector<std::optional<BoxMatch>> pair_boxes(const std::vector<Bounds>& first, const std::vector<Bounds>& second);

}  // namespace sconce::cli
