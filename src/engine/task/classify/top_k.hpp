#pragma once

#include "task/kernels.hpp"

namespace sconce {

struct Ranked {
    std::int32_t id;
    float score;  ///< NaN if the row holds an unusable value.
    float value;  ///< Before the activation.
};

/// One team for each row. Every round finds the largest key below the last one.
template <class T>
struct TopK {
    const T* logits;
    std::int64_t row_stride, class_stride;
    int classes, k;
    Activation activation;
    Ranked* ranked;

    SCONCE_HD float at(int row, int id) const { return to_float(logits[row * row_stride + id * class_stride]); }

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
    template <class Team>
    SCONCE_HD void operator()(Team& team, int row) const {
        std::uint64_t last = UINT64_MAX;
        float best = 0;
        float total = 0;
        for (int place = 0; place < k; ++place) {
            std::uint64_t found = 0;
            for (int id = team.rank(); id < classes; id += team.size()) {
                const std::uint64_t candidate = order_key(at(row, id), id);
                if (candidate < last && candidate > found) found = candidate;
            }
            last = team.largest(found);
            const int winner = index_in(last);
            const float value = at(row, winner);
            if (place == 0) {
                best = value;
                for (int id = team.rank(); id < classes; id += team.size()) total += expf(at(row, id) - best);
                total = team.sum(total);  // NaN if any value is unusable
            }
            const float score = activation == Activation::softmax   ? expf(value - best) / total
                                : activation == Activation::sigmoid ? sigmoid(value)
                                                                    : value;
            if (team.rank() == 0)
                ranked[std::int64_t{row} * k + place] = {winner, is_unusable(total) ? NAN : score, value};
        }
    }
};

}  // namespace sconce
