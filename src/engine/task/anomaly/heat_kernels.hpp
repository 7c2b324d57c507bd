// An anomaly map's peak, and the map at the frame's size.
#pragma once

#include "task/kernels.hpp"
#include "task/values.hpp"

namespace sconce {

/// One team for each image. Gives NaN if any value is not finite.
struct Peak {
    ValueView map;
    int height, width;
    float* peaks;

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
    template <class Team>
    SCONCE_HD void operator()(Team& team, int image) const {
        std::uint64_t best = 0;
        for (int at = team.rank(); at < height * width; at += team.size()) {
            const float value = map.at(image, at / width, at % width);
            const std::uint64_t key = is_unusable(fabsf(value)) ? UINT64_MAX : order_key(value, at);
            best = key > best ? key : best;
        }
        best = team.largest(best);
        if (team.rank() == 0)
            peaks[image] = best == UINT64_MAX ? NAN : map.at(image, index_in(best) / width, index_in(best) % width);
    }
};

template <class T>
struct PaintHeat {
    Maps<T> map;
    AxisMap columns, rows;
    float threshold;
    int width;
    float* heat;
    std::uint8_t* mask;
    std::uint32_t* fault;

    SCONCE_HD void operator()(int x, int y) const {
        const bool seen = columns.covers(x) && rows.covers(y);
        const float value = seen ? map.at(0, columns.taps(x), rows.taps(y)) : 0;
        if (is_unusable(fabsf(value))) set_flag(fault);
        heat[std::int64_t{y} * width + x] = value;
        mask[std::int64_t{y} * width + x] = seen && value > threshold ? 1 : 0;
    }

    void fill_rows(int count, int first, int last) const {
        for_each_unseen(columns, rows, count, first, last, [own = *this](int x, int y) { own(x, y); });
        for_each_strip(map, columns, rows, count, first, last, [&](const Strip& strip) {
            const std::int64_t at = std::int64_t{strip.y} * width + strip.first;
            const float* values = strip.values(0);
            const float* end = values + strip.count;
            if (std::count_if(values, end, [](float value) { return is_unusable(fabsf(value)); }) > 0) set_flag(fault);
            std::copy(values, end, heat + at);
            std::transform(values, end, mask + at,
                           [limit = threshold](float value) -> std::uint8_t { return value > limit ? 1 : 0; });
        });
    }
};

}  // namespace sconce
