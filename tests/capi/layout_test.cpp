// Programs that are already compiled depend on these numbers. Fields and values may be added; none may change.
#include <cstddef>

#include "api.hpp"

namespace {

using Numbers = std::vector<std::int64_t>;

#define AT(field) offsetof(Struct, field)

TEST(Layout, FramesAndTensors) {
    {
        using Struct = sconce_plane;
        EXPECT_EQ((Numbers{AT(data), AT(size), AT(stride), sizeof(Struct)}), (Numbers{0, 8, 16, 24}));
    }
    {
        using Struct = sconce_rect;
        EXPECT_EQ((Numbers{AT(x), AT(y), AT(width), AT(height), sizeof(Struct)}), (Numbers{0, 4, 8, 12, 16}));
    }
    {
        using Struct = sconce_frame;
        EXPECT_EQ((Numbers{AT(struct_size), AT(pixel_format), AT(width), AT(height), AT(planes), AT(roi), AT(tag),
                           AT(significant_bits), AT(pixel_width_mm), AT(pixel_height_mm), AT(camera), AT(reference),
                           sizeof(Struct)}),
                  (Numbers{0, 4, 8, 12, 16, 88, 104, 112, 120, 128, 136, 144, 152}));
    }
    {
        using Struct = sconce_tensor;
        EXPECT_EQ(
            (Numbers{AT(struct_size), AT(type), AT(rank), AT(shape), AT(size), AT(data), AT(name), sizeof(Struct)}),
            (Numbers{0, 4, 8, 16, 80, 88, 96, 104}));
    }
}

TEST(Layout, SubmissionsAndStatistics) {
    {
        using Struct = sconce_submission;
        EXPECT_EQ((Numbers{AT(struct_size), AT(flags), AT(deadline_us), AT(callback), AT(user), sizeof(Struct)}),
                  (Numbers{0, 4, 8, 16, 24, 32}));
    }
    {
        using Struct = sconce_statistics;
        EXPECT_EQ(
            (Numbers{AT(struct_size),  AT(in_flight),    AT(submitted),     AT(completed),
                     AT(failed),       AT(refused),      AT(dropped),       AT(expired),
                     AT(cancelled),    AT(pinned_bytes), AT(pinned_in_use), AT(pinned_allocations),
                     AT(pool_bytes),   AT(pool_in_use),  AT(pool_peak),     AT(pool_allocations),
                     AT(pool_limit),   AT(card_used),    AT(card_total),    AT(process_bytes),
                     AT(worker_bytes), sizeof(Struct)}),
            (Numbers{0, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152, 160}));
    }
    {
        using Struct = sconce_health;
        EXPECT_EQ((Numbers{AT(struct_size),   AT(state),
                           AT(worker_id),     AT(restarts),
                           AT(last_fault),    AT(swaps),
                           AT(p50_ms),        AT(p95_ms),
                           AT(p99_ms),        AT(max_ms),
                           AT(submitted),     AT(completed),
                           AT(failed),        AT(in_flight),
                           AT(pinned_bytes),  AT(pool_bytes),
                           AT(process_bytes), AT(worker_bytes),
                           AT(threads),       AT(descriptors),
                           AT(refused),       AT(dropped),
                           AT(expired),       AT(cancelled),
                           AT(waiting),       AT(callbacks_waiting),
                           AT(oldest_ms),     sizeof(Struct)}),
                  (Numbers{0,  4,  8,   12,  16,  20,  24,  32,  40,  48,  56,  64,  72,  80,
                           88, 96, 104, 112, 120, 124, 128, 136, 144, 152, 160, 164, 168, 176}));
    }
    {
        using Struct = sconce_product;
        EXPECT_EQ((Numbers{AT(struct_size), AT(reserved), AT(size), AT(bytes), AT(path), AT(recipe), AT(rules),
                           AT(options), sizeof(Struct)}),
                  (Numbers{0, 4, 8, 16, 24, 32, 40, 48, 56}));
    }
}

TEST(Layout, Results) {
    {
        using Struct = sconce_box_mask;
        EXPECT_EQ((Numbers{AT(struct_size), AT(bounds), AT(data), sizeof(Struct)}), (Numbers{0, 8, 24, 32}));
    }
    {
        using Struct = sconce_result_info;
        EXPECT_EQ(
            (Numbers{AT(struct_size),     AT(task),       AT(width),          AT(height),        AT(tag),
                     AT(queue_ms),        AT(upload_ms),  AT(preprocess_ms),  AT(network_ms),    AT(postprocess_ms),
                     AT(total_ms),        AT(model_name), AT(model_sha256),   AT(recipe_sha256), AT(rules_sha256),
                     AT(device),          AT(precision),  AT(rules_revision), AT(engine),        AT(pixel_width_mm),
                     AT(pixel_height_mm), sizeof(Struct)}),
            (Numbers{0, 4, 8, 12, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152}));
    }
    {
        using Struct = sconce_measures;
        EXPECT_EQ((Numbers{AT(x), AT(y), AT(width), AT(height), AT(area), AT(perimeter), AT(centroid_x), AT(centroid_y),
                           AT(length), AT(breadth), AT(angle), sizeof(Struct)}),
                  (Numbers{8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96}));
    }
    {
        using Struct = sconce_rotated_box;
        EXPECT_EQ((Numbers{AT(center_x), AT(center_y), AT(width), AT(height), AT(angle), sizeof(Struct)}),
                  (Numbers{8, 16, 24, 32, 40, 48}));
    }
    {
        using Struct = sconce_item;
        EXPECT_EQ((Numbers{AT(struct_size), AT(id), AT(score), AT(x), AT(y), AT(width), AT(height), AT(area), AT(stage),
                           AT(parent), AT(label), AT(row), AT(parent_list), sizeof(Struct)}),
                  (Numbers{0, 4, 8, 16, 24, 32, 40, 48, 56, 60, 64, 72, 80, 88}));
    }
    {
        using Struct = sconce_shape;
        EXPECT_EQ((Numbers{AT(struct_size), AT(contour_points), AT(centroid_x), AT(centroid_y), AT(center_x),
                           AT(center_y), AT(length), AT(breadth), AT(angle), sizeof(Struct)}),
                  (Numbers{0, 4, 8, 16, 24, 32, 40, 48, 56, 64}));
    }
    {
        using Struct = sconce_reason;
        EXPECT_EQ((Numbers{AT(struct_size), AT(rule), AT(list), AT(index), AT(name), AT(text), sizeof(Struct)}),
                  (Numbers{0, 4, 8, 12, 16, 24, 32}));
    }
    {
        using Struct = sconce_mask;
        EXPECT_EQ((Numbers{AT(struct_size), AT(bytes_per_pixel), AT(width), AT(height), AT(data), sizeof(Struct)}),
                  (Numbers{0, 4, 8, 12, 16, 24}));
    }
    {
        using Struct = sconce_operator_time;
        EXPECT_EQ((Numbers{AT(struct_size), AT(calls), AT(total_ms), AT(name), sizeof(Struct)}),
                  (Numbers{0, 4, 8, 16, 24}));
    }
}

TEST(Layout, TheLibraryIsOfTheHeadersVersion) {
    EXPECT_EQ(sconce_abi_version(), SCONCE_ABI_MAJOR * 65536 + SCONCE_ABI_MINOR);
    EXPECT_STREQ(sconce_version(), SCONCE_TEST_VERSION);
    EXPECT_STREQ(sconce_status_name(SCONCE_ERROR_QUEUE_FULL), "queue_full");
    EXPECT_STREQ(sconce_status_name(SCONCE_ERROR_INTERNAL), "internal");
    EXPECT_STREQ(sconce_status_name(-1), "unknown");
}

}  // namespace
