#pragma once

#include "memory/kernel.hpp"

namespace sconce::rewrites {

constexpr int most_pieces = 6;

/// Joins the channels of channels-last images, some of which grow by powers of two on the way. All counts are of Units.
/// A row of the grid is a row of the result, counted through all images.
template <class Unit>
struct UpsampleConcat {
    struct ConcatSource {
        const Unit* data;
        std::int64_t image_stride, row_stride, column_stride;
        int first, count;  ///< Where it lies in a pixel of the result.
        int row_shift, column_shift;

        SCONCE_HD const Unit* pixel(int image, int row, int column) const {
            return data + image * image_stride + (row >> row_shift) * row_stride +
                   (column >> column_shift) * column_stride;
        }
    };

    ConcatSource pieces[most_pieces];
    int piece_count, height, width, depth;
    Unit* target;

    SCONCE_HD void operator()(int x, int y) const {
        const int place = x % depth;
        ConcatSource piece = pieces[0];
        for (int i = 1; i < most_pieces; ++i) {
            if (i < piece_count && place >= pieces[i].first) piece = pieces[i];
        }
        target[std::int64_t{y} * width * depth + x] =
            piece.pixel(y / height, y % height, x / depth)[place - piece.first];
    }

    void fill_rows(int /*width*/, int first, int last) const {
        Unit* pixel = target + std::int64_t{first} * width * depth;
        for (int y = first; y < last; ++y) {
            for (int x = 0; x < width; ++x, pixel += depth) {
                for (int i = 0; i < piece_count; ++i)
                    memcpy(pixel + pieces[i].first, pieces[i].pixel(y / height, y % height, x),
                           sizeof(Unit) * pieces[i].count);
            }
        }
    }
};

}  // namespace sconce::rewrites
