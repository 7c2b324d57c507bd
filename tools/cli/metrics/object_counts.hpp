// How many of the labelled objects were found, at one overlap.
#pragma once

#include "metrics/confusion.hpp"
#include "metrics/overlaps.hpp"

namespace sconce::cli {

struct ObjectCounts {
    ObjectCounts() = default;

    /// Each finding, from the best down, takes the free true object that it overlaps most: first those of its own
    /// class, and then any. With `are_apart`, no two findings share a pixel, so what they cover adds up.
    ObjectCounts(const ImageInstances& image, Similarity kind, double least, bool are_apart);

    void add(const ObjectCounts& other);

    struct ObjectTotals {
        std::uint64_t truth = 0, found = 0, matched = 0, covered = 0;

        double precision() const { return static_cast<double>(matched) / static_cast<double>(found); }
        double recall() const { return static_cast<double>(matched) / static_cast<double>(truth); }
        double f1() const { return 2 * static_cast<double>(matched) / static_cast<double>(truth + found); }
    };

    std::map<int, ObjectTotals> by_class() const;
    ObjectTotals totals() const;

    /// A row and a column for each of by_class(), and a last one for nothing: false alarms, and misses.
    std::vector<std::vector<std::uint64_t>> matrix() const;

    PairCounts pairs;  ///< By the true class and the one found. Either may be no_answer.

    /// The true objects of which findings of their class cover at least that share, however much else they cover.
    std::map<int, std::uint64_t> covered;
};

}  // namespace sconce::cli
