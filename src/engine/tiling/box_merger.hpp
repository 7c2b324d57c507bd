// Makes one box of what several overlapping tiles have seen of an object.
#pragma once

#include "tiling/box_pairing.hpp"

namespace sconce {

/// A box, and its mask if the network gives one.
struct FoundObject {
    Item box;
    std::vector<BoxMask> masks;  ///< One from each tile. They are joined when the object ends.
    void fields(auto& io) { io(box, masks); }
};

class BoxMerger {
public:
    struct Tile {
        BoxBounds seen;
        BoxBounds kept;  ///< Where no other tile sees better. It reaches the edge of `seen` only where the image ends.
    };

    struct Ended {
        std::vector<FoundObject> objects;
        std::vector<Item> unconfirmed;  ///< Whole in a tile's margin, and not found by the tile that sees better there.
        std::vector<Item> in_parts;     ///< The whole of each object whose last part is among `objects`.
    };

    void add(const Tile& tile, std::vector<FoundObject> objects, bool class_aware);

    /// Adds the objects that end above `row`, and in a web a part of each that has grown too long. No later tile may
    /// start above that row.
    void take(double row, bool in_a_web, Ended& ended);

    /// Adds the open objects that are taller than `rows`.
    void list_long(double rows, std::vector<Item>& items) const;
    double first_open_row() const;

    void fields(auto& io) { io(groups_, views_); }

private:
    /// One object.
    struct Group {
        FoundObject best;
        bool whole = false;     ///< One tile saw all of it,
        bool disputed = false;  ///< but another saw more.
        bool kept = false;      ///< One saw it outside its margins.
        BoxBounds reach;        ///< Of all its boxes.
        std::uint32_t parent = 0;
        std::uint64_t area_above = 0;  ///< Of the rows of its masks that a web has let go.
        std::optional<Item> reported;  ///< All its parts so far.
        bool joined = false;           ///< Its box is made of several tiles' boxes.
        Vertices outline;              ///< Of a rotated one: points around what each tile keeps of it.
        std::vector<double> trust;     ///< In each of its key points.

        /// Takes another group's box into its own.
        void join(Group& other);

        /// With the rotated box around those of its parts that lie within the item's bounds.
        Item with_rotation(Item item) const;

        Item all() const;

        /// Gives its part above the row, down to which its masks have been let go.
        Item cut_at(double row);
        void fields(auto& io) {
            io(best, whole, disputed, kept, reach, parent, area_above, reported, joined, outline, trust);
        }
    };

    std::uint32_t root(std::uint32_t group);
    void unite(std::uint32_t a, std::uint32_t b, bool disputed);

    std::vector<Group> groups_;
    std::vector<TileView> views_;
};

}  // namespace sconce
