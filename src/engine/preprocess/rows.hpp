// The kernels' forms for whole rows, which the CPU prefers. They give the same bits with less work for each pixel.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

#include "preprocess/kernels.hpp"

namespace sconce {

/// Pillow's horizontal taps, with each weight in two halves: processors multiply and add 16-bit numbers the fastest.
class SplitTaps {
public:
    static constexpr int group = 8;  ///< Taps are padded with zeros to a multiple of this.

    SplitTaps(const Table& table, int first, int count)
        : length_((table.entry_words - 2 + group - 1) / group * group), halves_(std::size_t{2} * length_ * count) {
        for (int x = 0; x < count; ++x) {
            const Table::FixedTaps taps = table[first + x];
            std::int16_t* high = halves_.data() + std::int64_t{2} * length_ * x;
            for (int i = 0; i < taps.count; ++i) {
                high[i] = static_cast<std::int16_t>(taps.weights[i] >> low_bits);
                high[length_ + i] = static_cast<std::int16_t>(taps.weights[i] & ((1 << low_bits) - 1));
            }
        }
    }

    int length() const { return length_; }

    /// Column `x`, from the levels that start at its first tap.
    std::uint8_t apply(int x, const std::int16_t* levels) const {
        const std::int16_t* high = halves_.data() + std::int64_t{2} * length_ * x;
        const std::int16_t* low = high + length_;
        int high_sum = 0;
        int low_sum = 0;
        for (int i = 0; i < length_ / group * group; ++i) {
            high_sum += levels[i] * high[i];
            low_sum += levels[i] * low[i];
        }
        const std::int64_t sum = std::int64_t{high_sum} * (1 << low_bits) + low_sum + (1 << (pillow_bits - 1));
        return static_cast<std::uint8_t>(std::clamp<std::int64_t>(sum >> pillow_bits, 0, 255));
    }

private:
    static constexpr int low_bits = 9;

    int length_;
    std::vector<std::int16_t> halves_;
};

inline bool is_grey(const Bytes& source) { return source.to_grey || source.pixel_bytes == 1; }
inline bool is_grey(const Camera& source) { return source.to_grey; }

/// Reads each pixel of the frame once, where several columns' taps would read it.
template <class Source>
void FirstPass<Source>::fill_rows(int columns, int first, int last) const {
    const FirstPass own = *this;  // a copy that no store through a byte pointer can alias
    if (sampler.vertical) {
        for (int y = first; y < last; ++y) {
            for (int x = 0; x < columns; ++x) own(x, y);
        }
        return;
    }
    const Table table = sampler.table;
    const SplitTaps taps(table, first_x, columns);
    const int left = table[first_x].first;
    const int span = table[first_x + columns - 1].first + table[first_x + columns - 1].count - left;
    const std::int64_t pitch = span + taps.length();
    std::vector<std::int16_t> levels(static_cast<std::size_t>(3 * pitch));
    std::int16_t* planes = levels.data();
    const bool grey = is_grey(sampler.source);
    for (int y = first; y < last; ++y) {
        for (int x = 0; x < span; ++x) {
            const Pixel pixel = own.sampler.source.at(left + x, own.first_y + y);
            for (int c = 0; c < 3; ++c) planes[c * pitch + x] = static_cast<std::int16_t>(pixel.c[c]);
        }
        std::uint8_t* pixel = target + std::int64_t{y} * width * 3;
        for (int x = 0; x < columns; ++x, pixel += 3) {
            const std::int16_t* from = planes + (table[own.first_x + x].first - left);
            pixel[0] = taps.apply(x, from);
            for (int c = 1; c < 3; ++c) pixel[c] = grey ? pixel[0] : taps.apply(x, from + c * pitch);
        }
    }
}

template <class Sampler>
void sample_row(const Sampler& sampler, int y, std::vector<Pixel>& row) {
    const Sampler own = sampler;
    int x = 0;
    for (Pixel& pixel : row) pixel = own(x++, y);
}

#if defined(__x86_64__) || defined(_M_X64)
/// The same sums as Linear's, for a pixel's channels at once. A pixel is read as four bytes, which the last has not.
inline void sample_row(const Linear<Bytes>& linear, int y, std::vector<Pixel>& row) {
    const Bytes source = linear.source;
    const Table columns = linear.columns;
    if (source.to_grey || source.pixel_bytes < 3 || source.pixel_bytes > 4 || row.empty())
        return sample_row<Linear<Bytes>>(linear, y, row);
    const Table::FixedTaps down = linear.rows[y];
    const std::uint8_t* upper = source.top + (down.first - source.first_y) * source.stride;
    const std::uint8_t* lower = upper + (down.count - 1) * source.stride;
    const int width = static_cast<int>(row.size());
    const int last = columns[width - 1].first;
    const __m128i down_weights = _mm_packs_epi32(_mm_set1_epi32(down.weights[0]), _mm_set1_epi32(down.weights[1]));
    int x = 0;
    for (; x < width && columns[x].first + 1 < last; ++x) {
        const Table::FixedTaps across = columns[x];
        const std::int64_t left = std::int64_t{across.first - source.first_x} * source.pixel_bytes;
        const __m128i weights = _mm_set1_epi32(across.weights[0] | (across.count > 1 ? across.weights[1] << 16 : 0));
        const auto blend = [&](const std::uint8_t* line) {
            int pair[2];
            memcpy(&pair[0], line + left, sizeof(int));
            memcpy(&pair[1], line + left + source.pixel_bytes, sizeof(int));
            const __m128i bytes = _mm_unpacklo_epi8(_mm_cvtsi32_si128(pair[0]), _mm_cvtsi32_si128(pair[1]));
            return _mm_srai_epi32(_mm_madd_epi16(_mm_unpacklo_epi8(bytes, _mm_setzero_si128()), weights), 4);
        };
        const __m128i both = _mm_mulhi_epi16(_mm_packs_epi32(blend(upper), blend(lower)), down_weights);
        const __m128i sums = _mm_add_epi16(_mm_add_epi16(both, _mm_srli_si128(both, 8)), _mm_set1_epi16(2));
        const auto levels = static_cast<std::uint64_t>(_mm_cvtsi128_si64(_mm_srai_epi16(sums, 2)));
        for (int c = 0; c < 3; ++c)
            row[static_cast<std::size_t>(x)].c[c] = static_cast<int>(levels >> (16 * source.offsets[c]) & 0xFF);
    }
    for (; x < width; ++x) row[static_cast<std::size_t>(x)] = linear(x, y);
}
#endif

/// Pillow's second pass reads what the first left, three bytes to a pixel. Going down, it treats all bytes alike.
inline void sample_row(const PillowPass<Bytes>& pass, int y, std::vector<Pixel>& row) {
    if (!pass.vertical) return sample_row<PillowPass<Bytes>>(pass, y, row);
    constexpr int block = 64;
    const Table::FixedTaps taps = pass.table[y];
    const std::uint8_t* top = pass.source.top + (taps.first - pass.source.first_y) * pass.source.stride;
    for (int left = 0; left < std::ssize(row); left += block) {
        const int count = std::min(block, static_cast<int>(row.size()) - left);
        int sums[3 * block];
        std::fill_n(sums, 3 * count, 1 << (pillow_bits - 1));
        for (int tap = 0; tap < taps.count; ++tap) {
            const std::uint8_t* bytes = top + tap * pass.source.stride + 3 * left;
            const int weight = taps.weights[tap];
            for (int i = 0; i < 3 * count; ++i) sums[i] += bytes[i] * weight;
        }
        for (int i = 0; i < 3 * count; ++i) sums[i] = clamped(sums[i] >> pillow_bits, 0, 255);
        memcpy(row.data() + left, sums, sizeof(Pixel) * count);
    }
}

/// Looks up what each of the 256 levels becomes, where a pixel alone takes two divisions for each channel.
template <class Sampler>
void Compose<Sampler>::fill_rows(int columns, int first, int last) const requires gives_levels<Sampler> {
    const auto fill = [&]<class T>(T* data) {
        T values[3][256];
        for (int c = 0; c < target.channels; ++c) {
            for (int level = 0; level < 256; ++level) store(&values[c][level], normalised(to_unit(level), c));
        }
        std::vector<Pixel> row(static_cast<std::size_t>(target.right - target.left));
        const std::int64_t step = target.column_stride;
        for (int y = first; y < last; ++y) {
            const bool inside = y >= target.top && y < target.bottom;
            if (inside) sample_row(sampler, y - target.top, row);
            for (int c = 0; c < target.channels; ++c) {
                T* line = data + c * target.channel_stride + y * target.row_stride;
                int x = 0;
                for (; x < (inside ? target.left : 0); ++x) line[x * step] = values[c][target.pad];
                if (inside) {
                    for (const Pixel& pixel : row) line[x++ * step] = values[c][pixel.c[c]];
                }
                for (; x < columns; ++x) line[x * step] = values[c][target.pad];
            }
        }
    };
    if (target.half) {
        fill(static_cast<Half*>(target.data));
    } else {
        fill(static_cast<float*>(target.data));
    }
}

}  // namespace sconce
