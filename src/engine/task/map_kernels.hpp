// Checks of a map's own cells.
#pragma once

#include "task/kernels.hpp"
#include "task/values.hpp"

namespace sconce {

struct Interval {
    float low = -INFINITY, high = INFINITY;

    SCONCE_HD bool holds(float value) const { return value >= low && value <= high; }
};

/// Looks at each cell of a map, but for those in a rectangle that another kernel reads. Flags that are null are not
/// wanted.
struct CheckCells {
    ValueView cells;
    int channels;
    std::uint32_t* unusable;
    std::uint32_t* outside = nullptr;  ///< Of `usual`.
    std::uint32_t* no_id = nullptr;
    Interval usual = {};
    bool finite = false;  ///< Minus infinity is unusable too.
    int left = 0, top = 0, right = -1, bottom = -1;

    SCONCE_HD void operator()(int x, int y) const {
        if (x >= left && x <= right && y >= top && y <= bottom) return;
        for (int channel = 0; channel < channels; ++channel) {
            const float value = cells.at(channel, y, x);
            if (is_unusable(finite ? fabsf(value) : value)) set_flag(unusable);
            if (outside != nullptr && !usual.holds(value)) set_flag(outside);
            if (no_id != nullptr && (value < 0 || value != floorf(value))) set_flag(no_id);
        }
    }

    void fill_rows(int width, int first, int last) const {
        const bool is_plain = outside == nullptr && no_id == nullptr && !finite;
        for (int y = first; y < last; ++y) {
            if (is_plain && (y < top || y > bottom || right < left)) {
                for (int channel = 0; channel < channels; ++channel) {
                    if (cells.has_unusable(channel, y, width)) set_flag(unusable);
                }
            } else {
                for (int x = 0; x < width; ++x) (*this)(x, y);
            }
        }
    }
};

SCONCE_HD void raise_atomically(std::uint32_t* highest, std::uint32_t value) {
#ifdef __CUDA_ARCH__
    atomicMax(highest, value);
#else
    const std::atomic_ref shared(*highest);
    std::uint32_t known = shared.load(std::memory_order_relaxed);
    while (known < value && !shared.compare_exchange_weak(known, value, std::memory_order_relaxed)) {
    }
#endif
}

/// Finds the cells that hold a class which no pixel near them got, when a map is scaled down.
struct FindLost {
    ValueView cells;
    int channels;
    bool ids;
    Activation activation;
    float threshold;  ///< For one channel, before its activation.
    int own_id;       ///< What one channel finds.
    AxisMap columns, rows;
    MaskPlanes planes;
    const float* heat;
    float seed;           ///< As in MaskView.
    std::uint32_t* lost;  ///< The upper half of the order_key of their best score.

    static SCONCE_HD int pixel_at(const AxisMap& axis, int cell) {
        return axis.origin + static_cast<int>(floorf((static_cast<float>(cell) + 0.5F - axis.offset) / axis.scale));
    }

    SCONCE_HD bool shows(int x, int y, float id) const {
        if (!columns.covers(x) || !rows.covers(y)) return false;
        const std::int64_t at = std::int64_t{y} * planes.width + x;
        if (heat != nullptr ? heat[at] <= seed : static_cast<float>(planes.confidence[at]) <= seed) return false;
        return id == static_cast<float>(planes.wide ? static_cast<const std::uint16_t*>(planes.mask)[at]
                                                    : static_cast<const std::uint8_t*>(planes.mask)[at]);
    }

    SCONCE_HD float score_of(int x, int y, float best) const {
        if (ids) return 1;
        if (activation != Activation::softmax) return activation == Activation::sigmoid ? sigmoid(best) : best;
        float total = 0;
        for (int channel = 0; channel < channels; ++channel) total += expf(cells.at(channel, y, x) - best);
        return 1 / total;
    }

    SCONCE_HD void operator()(int x, int y) const {
        if (x < columns.first || x > columns.last || y < rows.first || y > rows.last) return;
        float best = cells.at(0, y, x);
        float id = ids ? best : 0;
        for (int channel = 1; channel < channels; ++channel) {
            const float value = cells.at(channel, y, x);
            id = value > best ? static_cast<float>(channel) : id;
            best = value > best ? value : best;
        }
        if (channels == 1 && !ids) {
            if (!(best > threshold)) return;
            id = static_cast<float>(own_id);
        }
        const int column = pixel_at(columns, x);
        const int row = pixel_at(rows, y);
        if (id == static_cast<float>(planes.background) || !columns.covers(column) || !rows.covers(row)) return;
        for (int step = 0; step < 9; ++step) {
            if (shows(column + step % 3 - 1, row + step / 3 - 1, id)) return;
        }
        raise_atomically(lost, static_cast<std::uint32_t>(order_key(score_of(x, y, best), 0) >> 32));
    }
};

}  // namespace sconce
