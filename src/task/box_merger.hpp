// Makes one box of what several overlapping tiles have seen of an object.
#pragma once

#include <span>

#include "base/blocks.hpp"

namespace sconce {

struct Bounds {
    double left = 0, top = 0, right = 0, bottom = 0;

    double area() const;
    Bounds operator&(const Bounds& other) const;
    Bounds operator|(const Bounds& other) const;
    void fields(auto& io) { io(left, top, right, bottom); }
};

/// A box, and its mask if the network gives one.
struct FoundObject {
    Item box;
    Bounds mask_bounds;
    std::string mask;
    void fields(auto& io) { io(box, mask_bounds, mask); }
};

class BoxMerger {
public:
    struct Tile {
        Bounds seen;
        Bounds kept;  ///< Where no other tile sees better. It reaches the edge of `seen` only where the image ends.
        void fields(auto& io) { io(seen, kept); }
    };

    void add(const Tile& tile, std::vector<FoundObject> objects, bool class_aware);

    /// Gives the objects that end above `row`, and in a web those that have grown too long. No later tile may start
    /// above that row.
    std::vector<FoundObject> take(double row, bool in_a_web);

    void fields(auto& io) { io(groups_, views_); }

private:
    /// One object.
    struct Group {
        FoundObject best;
        bool whole = false;  ///< One tile saw all of it.
        bool kept = false;   ///< One saw it outside its margins.
        Bounds reach;        ///< Of all its sightings.
        std::uint32_t parent = 0;
        void fields(auto& io) { io(best, whole, kept, reach, parent); }
    };

    struct Sighting {
        Bounds box;
        std::int32_t id = 0;
        std::uint32_t group = 0;
        void fields(auto& io) { io(box, id, group); }
    };

    struct View {
        Tile tile;
        std::vector<Sighting> sightings;
        void fields(auto& io) { io(tile, sightings); }
    };

    void match(const View& earlier, const View& later, bool class_aware);
    std::uint32_t root(std::uint32_t group);
    void unite(std::uint32_t a, std::uint32_t b);

    std::vector<Group> groups_;
    std::vector<View> views_;
};

}  // namespace sconce
