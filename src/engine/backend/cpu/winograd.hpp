// 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3): 36 multiplications for a tile of 16 outputs, in place of 144.
// Weights are transformed as they are used. Kept transformed they would take four times the memory, and longer to read.
#pragma once

#include "cpu/vectors.hpp"

namespace sconce::cpu {

/// Polynomials are evaluated at 0, a, -a, b, -b and infinity. These a and b round far less than the textbook's 1 and 2.
template <class V>
struct Winograd {
    static constexpr float a = 0.625F, b = 1.5F, aa = a * a, bb = b * b;

    static SCONCE_HD void spread_inputs(const V (&d)[6], V (&points)[6]) {
        const V even_a = multiply_add(d[2], V(-bb), d[4]);
        const V odd_a = multiply_add(d[1], V(-bb), d[3]);
        const V even_b = multiply_add(d[2], V(-aa), d[4]);
        const V odd_b = multiply_add(d[1], V(-aa), d[3]);
        points[0] = multiply_add(d[0], V(aa * bb), multiply_add(d[2], V(-aa - bb), d[4]));
        points[1] = multiply_add(odd_a, V(a), even_a);
        points[2] = multiply_add(odd_a, V(-a), even_a);
        points[3] = multiply_add(odd_b, V(b), even_b);
        points[4] = multiply_add(odd_b, V(-b), even_b);
        points[5] = multiply_add(d[1], V(aa * bb), multiply_add(d[3], V(-aa - bb), d[5]));
    }

    static SCONCE_HD void gather_outputs(const V (&m)[6], V (&outputs)[4]) {
        const V even_a = m[1] + m[2];
        const V odd_a = m[1] - m[2];
        const V even_b = m[3] + m[4];
        const V odd_b = m[3] - m[4];
        outputs[0] = m[0] + even_a + even_b;
        outputs[1] = multiply_add(odd_a, V(a), odd_b * V(b));
        outputs[2] = multiply_add(even_a, V(aa), even_b * V(bb));
        outputs[3] = multiply_add(odd_a, V(aa * a), multiply_add(odd_b, V(bb * b), m[5]));
    }

    /// The six points of one `row` of the 36, for a slice whose nine taps hold `floats` each.
    static void transform_weights(const float* taps, int floats, int row, float* target) {
        constexpr float at_0 = 1 / (aa * bb), at_a = 1 / (2 * aa * (aa - bb)), at_b = 1 / (2 * bb * (bb - aa));
        constexpr float mixes[6][3] = {{at_0, 0, 0},
                                       {at_a, at_a * a, at_a * aa},
                                       {at_a, at_a * -a, at_a * aa},
                                       {at_b, at_b * b, at_b * bb},
                                       {at_b, at_b * -b, at_b * bb},
                                       {0, 0, 1}};
        const V upper(mixes[row][0]), middle(mixes[row][1]), lower(mixes[row][2]);
        for (int at = 0; at < floats; at += V::lanes) {
            V g[3];
            SCONCE_UNROLL
            for (int x = 0; x < 3; ++x) {
                const float* tap = taps + x * floats + at;
                g[x] = multiply_add(V::load(tap), upper,
                                    multiply_add(V::load(tap + 3 * floats), middle, V::load(tap + 6 * floats) * lower));
            }
            const V even_a = multiply_add(g[0], V(at_a), g[2] * V(at_a * aa));
            const V even_b = multiply_add(g[0], V(at_b), g[2] * V(at_b * bb));
            (g[0] * V(at_0)).store(target + at);
            multiply_add(g[1], V(at_a * a), even_a).store(target + weight_stride + at);
            multiply_add(g[1], V(at_a * -a), even_a).store(target + 2 * weight_stride + at);
            multiply_add(g[1], V(at_b * b), even_b).store(target + 3 * weight_stride + at);
            multiply_add(g[1], V(at_b * -b), even_b).store(target + 4 * weight_stride + at);
            g[2].store(target + 5 * weight_stride + at);
        }
    }

    static void transform_tile(const Convolution& job, const Place<V>& tile, int first, int depth, float* target) {
        const Pixels& input = job.input;
        const float* pixels[6][6];
        for (int j = 0; j < 6; ++j) {
            for (int i = 0; i < 6; ++i) {
                const int y = tile.y * tile_side - job.down.padding + j;
                const int x = tile.x * tile_side - job.across.padding + i;
                const bool inside = y >= 0 && y < input.height && x >= 0 && x < input.width;
                pixels[j][i] = inside ? pixel_at<V>(input, tile.image, y, x) + first : job.zeros;
                // The tile after the next reads these.
                if (!inside || i < 2 || x + 2 * tile_side >= input.width) continue;
                for (int c = 0; c < depth; c += line_floats)
                    V::prefetch(pixels[j][i] + 2 * tile_side * input.column_stride + c);
            }
        }
        for (int c = 0; c < depth; c += V::lanes) {
            V halfway[6][6], line[6], points[6];
            SCONCE_UNROLL
            for (int j = 0; j < 6; ++j) {
                SCONCE_UNROLL
                for (int i = 0; i < 6; ++i) line[i] = V::load(pixels[j][i] + c, depth - c);
                spread_inputs(line, halfway[j]);
            }
            SCONCE_UNROLL
            for (int i = 0; i < 6; ++i) {
                SCONCE_UNROLL
                for (int j = 0; j < 6; ++j) line[j] = halfway[j][i];
                spread_inputs(line, points);
                SCONCE_UNROLL
                for (int j = 0; j < 6; ++j) points[j].store(target + (j * 6 + i) * point_stride + c);
            }
        }
    }

    static void finish_tile(const Convolution& job, const Place<V>& tile, int part, int channels, const float* sums) {
        alignas(64) float pixels[tile_side][tile_side][part_channels];
        for (int c = 0; c < channels; c += V::lanes) {
            V halfway[6][4], line[6], outputs[4];
            SCONCE_UNROLL
            for (int j = 0; j < 6; ++j) {
                SCONCE_UNROLL
                for (int i = 0; i < 6; ++i) line[i] = V::load(sums + (j * 6 + i) * point_stride + c);
                gather_outputs(line, halfway[j]);
            }
            SCONCE_UNROLL
            for (int i = 0; i < tile_side; ++i) {
                SCONCE_UNROLL
                for (int j = 0; j < 6; ++j) line[j] = halfway[j][i];
                gather_outputs(line, outputs);
                SCONCE_UNROLL
                for (int j = 0; j < tile_side; ++j) outputs[j].store(&pixels[j][i][c]);
            }
        }
        Place<V> place = tile;
        place.x *= tile_side;
        place.y *= tile_side;
        const int count = at_most<V>(job.output.width - place.x, tile_side);
        for (int j = 0; j < tile_side && place.y < job.output.height; ++j, ++place.y)
            finish<V>(job, place, count, part, pixels[j][0]);
    }

    /// Adds one slice's products, for `count` tiles whose points lie `pitch` floats apart.
    static void multiply_points(const float* inputs, int count, int pitch, int depth, const Panel<V>& panel,
                                const float* weights, float* spread, float* sums, bool adds) {
        const int floats = depth * panel.width;
        for (int point = 0, fetched = 0; point < tile_points; ++point) {
            if (point % 6 == 0) transform_weights(weights, floats, point / 6, spread);
            const float* factors = spread + point % 6 * weight_stride;
            for (int done = 0; done < count; fetched += depth * line_floats) {
                const int rows = next_rows<V>(count - done);
                const float* table[register_rows];
                for (int r = 0; r < rows; ++r) table[r] = inputs + point * point_stride + (done + r) * pitch;
                const float* ahead = fetched < 9 * floats ? weights + 9 * floats + fetched : factors;
                float* target = sums + point * point_stride + done * part_channels;
                multiply<V>({table, 1, depth, factors, ahead, target, adds}, rows, panel.vectors);
                done += rows;
            }
        }
    }

    static void convolve(const Convolution& job, const WorkItem& share, float* scratch) {
        const int down = (job.output.height + tile_side - 1) / tile_side;
        const int across = (job.output.width + tile_side - 1) / tile_side;
        const Place<V> start(share.first, down, across);
        float* inputs = scratch;
        float* sums = inputs + tile_points * point_stride;
        float* spread = sums + tile_points * point_stride;
        const int part = share.part * part_channels;
        const int channels = at_most<V>(job.output.channels - part, part_channels);
        for (int first = 0; first < job.input.channels; first += winograd_slice) {
            const int depth = at_most<V>(job.input.channels - first, winograd_slice);
            const int pitch = (depth + V::lanes - 1) / V::lanes * V::lanes;
            Place<V> tile = start;
            for (int t = 0; t < share.count; ++t, tile.advance(down, across))
                transform_tile(job, tile, first, depth, inputs + t * pitch);
            for (int c = 0; c < channels; c += V::panel) {
                const Panel<V> panel(job, part + c);
                multiply_points(inputs, share.count, pitch, depth, panel, panel.weights(job, first), spread, sums + c,
                                first > 0);
            }
        }
        Place<V> tile = start;
        for (int t = 0; t < share.count; ++t, tile.advance(down, across))
            finish_tile(job, tile, part, channels, sums + t * part_channels);
    }
};

}  // namespace sconce::cpu
