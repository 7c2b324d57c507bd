// Suppression of rotated boxes, as Ultralytics does it: each is a Gaussian, and any better one near it drops it.
#pragma once

#include "task/detect/box_kernels.hpp"

namespace sconce {

struct Gaussian {
    std::uint64_t key;
    float x, y;
    float a, b, c;  ///< The variances along x and y, and the covariance.
    std::int32_t id;

    /// Whether the probabilistic IoU, which is one minus the Hellinger distance, is above `limit`.
    SCONCE_HD bool overlaps(const Gaussian& other, float limit) const {
        constexpr float tiny = 1e-7F;
        const float sum_a = a + other.a;
        const float sum_b = b + other.b;
        const float sum_c = c + other.c;
        const float dx = x - other.x;
        const float dy = y - other.y;
        const float joint = sum_a * sum_b - sum_c * sum_c;
        const float apart = (0.25F * (sum_a * dy * dy + sum_b * dx * dx) - 0.5F * sum_c * dx * dy) / (joint + tiny);
        if (apart > 20) return false;  // most pairs, and they need no logarithm
        const float own = fmaxf(a * b - c * c, 0) * fmaxf(other.a * other.b - other.c * other.c, 0);
        const float unlike = 0.5F * logf(joint / (4 * sqrtf(own) + tiny) + tiny);
        return 1 - sqrtf(1 - expf(-clamped(apart + unlike, tiny, 100.0F)) + tiny) > limit;
    }
};

/// Adds 1, and gives what it held before.
SCONCE_HD std::uint32_t next_place(std::uint32_t* count) {
#ifdef __CUDA_ARCH__
    return atomicAdd(count, 1U);
#else
    return std::atomic_ref(*count).fetch_add(1, std::memory_order_relaxed);
#endif
}

/// Lists each image's candidates that are in the running, in any order.
struct ListGaussians {
    const Detection* candidates;
    const std::uint64_t* keys;
    ValueView angles;
    int rows;
    Gaussian* listed;
    std::uint32_t* counts;

    SCONCE_HD void operator()(int row, int image) const {
        const std::int64_t first = std::int64_t{image} * rows;
        const std::uint64_t key = keys[first + row];
        if (key == 0 || is_fault(key)) return;
        const Corners box = candidates[first + row].box;
        const float along = (box.right - box.left) * (box.right - box.left) / 12;
        const float across = (box.bottom - box.top) * (box.bottom - box.top) / 12;
        const float cosine = cosf(angles.at(image, row));
        const float sine = sinf(angles.at(image, row));
        listed[first + next_place(counts + image)] = {key,
                                                      (box.left + box.right) / 2,
                                                      (box.top + box.bottom) / 2,
                                                      along * cosine * cosine + across * sine * sine,
                                                      along * sine * sine + across * cosine * cosine,
                                                      (along - across) * cosine * sine,
                                                      candidates[first + row].id};
    }
};

/// A box that is dropped still drops worse ones, so the order of the list does not matter.
struct DropOverlapped {
    const Gaussian* listed;
    const std::uint32_t* counts;
    int rows;
    float iou;
    bool class_aware;
    std::uint64_t* keys;

    SCONCE_HD void operator()(int place, int image) const {
        const auto count = static_cast<int>(counts[image]);
        if (place >= count) return;
        const Gaussian* all = listed + std::int64_t{image} * rows;
        const Gaussian own = all[place];
        for (int i = 0; i < count; ++i) {
            if (all[i].key <= own.key || (class_aware && all[i].id != own.id) || !all[i].overlaps(own, iou)) continue;
            keys[std::int64_t{image} * rows + index_in(own.key)] = 0;
            return;
        }
    }
};

}  // namespace sconce
