/* Sconce for hosts that can call only flat C functions: numbers, strings and arrays that the caller owns.
 * There is no struct, callback or pointer to keep. Every function is __cdecl, and alike in 32 and 64 bits.
 *
 *     sconce_flat_open("scratch.pt", "", &handle);
 *     sconce_flat_segment(handle, pixels, bytes, width, height, stride, 0x01080001, mask, width * height);
 *     sconce_flat_verdict(handle, &passed);
 *     sconce_flat_close(handle);
 *
 * Errors: each function returns 0, or a status of sconce.h. Such hosts move from thread to thread between calls, so
 * the message is kept with the handle: see sconce_flat_message.
 *
 * Threads: any thread may make any call. A handle holds the result of its last frame, so give each loop that reads
 * results a handle of its own, from sconce_flat_share.
 *
 * Arrays and text: `capacity` counts elements, and nothing is written beyond it. Where it is too small the status is
 * 14, and `count` or `needed` says what it takes. Those two may be NULL. Text always ends in a NUL, which counts.
 */
#ifndef SCONCE_SCONCE_FLAT_H
#define SCONCE_SCONCE_FLAT_H

#include <stdint.h>

#if defined(SCONCE_BUILDING) && defined(_WIN32)
#define SCONCE_FLAT __declspec(dllexport) int32_t __cdecl
#elif defined(SCONCE_BUILDING)
#define SCONCE_FLAT __attribute__((visibility("default"))) int32_t
#elif defined(_WIN32)
#define SCONCE_FLAT int32_t __cdecl
#else
#define SCONCE_FLAT int32_t
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Models ------------------------------------------------------------------------------------------------ */

/* Opens a model or a pipeline. `options` are those of sconce_open, or "". On failure `handle` is 0. */
SCONCE_FLAT sconce_flat_open(const char* path, const char* options, int32_t* handle);

/* Gives another handle to the same model and rules, with a result, a web and a message of its own.
 * It starts with this handle's significant bits, pixel size and camera. */
SCONCE_FLAT sconce_flat_share(int32_t handle, int32_t* other);

/* The model is unloaded with its last handle. A frame that another thread is running ends as usual. */
SCONCE_FLAT sconce_flat_close(int32_t handle);

/* Closes every handle in the process, as after a program that was aborted in its editor. */
SCONCE_FLAT sconce_flat_close_all(void);

/* The message of the last call that failed on this handle, cut to fit. For 0, or any other number that is no open
 * handle, it is that of the last call that failed without one, such as an open. */
SCONCE_FLAT sconce_flat_message(int32_t handle, char* text, int32_t capacity);

/* Text is UTF-8 (65001) until this names another Windows code page, for the whole process. 0 is the system's. */
SCONCE_FLAT sconce_flat_set_code_page(int32_t code_page);

/* Replaces the model while frames flow. If that fails, the old one goes on. A frame keeps the model and rules that were
 * in force when its call began. An earlier recipe file or earlier rules stay only for a model that brings none. */
SCONCE_FLAT sconce_flat_swap(int32_t handle, const char* path, const char* options);

/* A swap that changes the model, the recipe and the rules together. `recipe` and `rules` are JSON, or "" for the
 * model's own. For files, put "recipe=FILE" or "rules=FILE" in `options`. */
SCONCE_FLAT sconce_flat_swap_product(int32_t handle, const char* path, const char* recipe, const char* rules,
                                     const char* options);

/* Replaces the rules for pass or fail. "" brings back the recipe's. `revision` may be NULL. */
SCONCE_FLAT sconce_flat_set_rules(int32_t handle, const char* json, uint64_t* revision);
SCONCE_FLAT sconce_flat_get_rules(int32_t handle, char* json, int32_t capacity, int32_t* needed);

/* How many low bits hold the signal in this handle's pixels of a 16-bit format, such as 12 for a 12-bit camera that
 * sends Mono16. 0, the default: as the recipe says. A file always takes the recipe's. */
SCONCE_FLAT sconce_flat_set_significant_bits(int32_t handle, int32_t bits);

/* The size of a pixel on the part, for this handle's frames and for files that state none. 0 and 0, the default: as the
 * option pixel_size or the recipe says. */
SCONCE_FLAT sconce_flat_set_pixel_size(int32_t handle, double width_mm, double height_mm);

/* The name that chooses among the rules' "cameras" for this handle's frames and files. NULL or "", the default: none.
 */
SCONCE_FLAT sconce_flat_set_camera(int32_t handle, const char* name);

SCONCE_FLAT sconce_flat_describe(int32_t handle, char* json, int32_t capacity, int32_t* needed);

/* ---- Running ----------------------------------------------------------------------------------------------- */
/* Each call here replaces the handle's result. One that fails leaves none, so the last part's verdict is never read
 * as this one's.
 *
 * `pixels` is the lowest address of `bytes` bytes, and is free again on return. `stride` is the bytes from a row to the
 * one below: 0 for no padding, and negative if the bottom row comes first. `format` is a GenICam PFNC code. The planes
 * of a planar format follow each other. */

/* Runs a frame, and fills `mask` with width x height class ids, top row first and without padding. Threads that need
 * only the mask may share a handle. */
SCONCE_FLAT sconce_flat_segment(int32_t handle, const void* pixels, int32_t bytes, int32_t width, int32_t height,
                                int32_t stride, uint32_t format, uint8_t* mask, int32_t capacity);

/* `tag` is yours, and comes back in the JSON and in messages. */
SCONCE_FLAT sconce_flat_run(int32_t handle, const void* pixels, int32_t bytes, int32_t width, int32_t height,
                            int32_t stride, uint32_t format, uint64_t tag);
SCONCE_FLAT sconce_flat_run_file(int32_t handle, const char* path, uint64_t tag);

/* An endless web, for a model with "fit": "tile". Start gives up any earlier web of this handle. After a push or the
 * flush, the result lists the defects that have become final. */
SCONCE_FLAT sconce_flat_web_start(int32_t handle, uint64_t first_row);
SCONCE_FLAT sconce_flat_web_push(int32_t handle, const void* pixels, int32_t bytes, int32_t width, int32_t height,
                                 int32_t stride, uint32_t format, uint64_t tag);
SCONCE_FLAT sconce_flat_web_flush(int32_t handle);

/* ---- The handle's result ----------------------------------------------------------------------------------- */
/* Asking for what was not computed is status 13, so a count of 0 always means "none found". */

/* 1 for a pass. It is 0 for a fail, and whenever the call fails, as it does without rules. */
SCONCE_FLAT sconce_flat_verdict(int32_t handle, int32_t* passed);

/* A line "rule: what was found" for each reason to fail. */
SCONCE_FLAT sconce_flat_reasons(int32_t handle, char* text, int32_t capacity, int32_t* needed);

/* All of it but masks, maps and tensor values, with the hashes for an audit. */
SCONCE_FLAT sconce_flat_json(int32_t handle, char* json, int32_t capacity, int32_t* needed);

SCONCE_FLAT sconce_flat_size(int32_t handle, int32_t* width, int32_t* height);

enum { SCONCE_FLAT_CLASSES = 1, SCONCE_FLAT_REGIONS = 2, SCONCE_FLAT_BOXES = 5 };

/* An item's columns, which are the fields of sconce_item and sconce_shape. Only a region has a shape: in the other
 * lists the columns from the centroid on are NaN. */
enum {
    SCONCE_FLAT_ID = 0,
    SCONCE_FLAT_SCORE = 1,
    SCONCE_FLAT_X = 2,
    SCONCE_FLAT_Y = 3,
    SCONCE_FLAT_WIDTH = 4,
    SCONCE_FLAT_HEIGHT = 5,
    SCONCE_FLAT_AREA = 6,
    SCONCE_FLAT_STAGE = 7,
    SCONCE_FLAT_PARENT_LIST = 8, /* 0: it was found in the frame */
    SCONCE_FLAT_PARENT = 9,      /* its index there, or -1 */
    SCONCE_FLAT_CENTROID_X = 10,
    SCONCE_FLAT_CENTROID_Y = 11,
    SCONCE_FLAT_CENTER_X = 12,
    SCONCE_FLAT_CENTER_Y = 13,
    SCONCE_FLAT_LENGTH = 14,
    SCONCE_FLAT_BREADTH = 15,
    SCONCE_FLAT_ANGLE = 16,
    SCONCE_FLAT_COLUMNS = 17
};

SCONCE_FLAT sconce_flat_count(int32_t handle, int32_t list, int32_t* count);

/* Fills a table of `capacity` doubles with SCONCE_FLAT_COLUMNS for each item. `count` gets the number of items. */
SCONCE_FLAT sconce_flat_items(int32_t handle, int32_t list, double* table, int32_t capacity, int32_t* count);

/* The same with 11 doubles for each region or box, which are the fields of sconce_measures: x, y, width, height, area,
 * perimeter, centroid x, centroid y, length, breadth and angle. `unit` is 1 for pixels and 2 for millimetres. */
SCONCE_FLAT sconce_flat_measures(int32_t handle, int32_t list, int32_t unit, double* table, int32_t capacity,
                                 int32_t* count);

/* Five doubles: x and y of the centre, the width, the height, and the angle in degrees. */
SCONCE_FLAT sconce_flat_rotated_box(int32_t handle, int32_t index, double* box, int32_t capacity);

/* Fills `capacity` doubles with x, y and score of each key point of a box. `count` gets the number of points. */
SCONCE_FLAT sconce_flat_keypoints(int32_t handle, int32_t index, double* points, int32_t capacity, int32_t* count);

/* Each item's top row, which in a web is exact where a double is not. */
SCONCE_FLAT sconce_flat_rows(int32_t handle, int32_t list, uint64_t* rows, int32_t capacity, int32_t* count);

SCONCE_FLAT sconce_flat_label(int32_t handle, int32_t list, int32_t index, char* text, int32_t capacity,
                              int32_t* needed);

/* Fills `capacity` doubles with x and y of each corner of a region's edge. `count` gets the number of corners. */
SCONCE_FLAT sconce_flat_contour(int32_t handle, int32_t index, double* points, int32_t capacity, int32_t* count);

/* Width x height class ids, of one stage of a pipeline or, for -1, of the model. Ids above 255 need the second form. */
SCONCE_FLAT sconce_flat_mask(int32_t handle, int32_t stage, uint8_t* mask, int32_t capacity);
SCONCE_FLAT sconce_flat_mask16(int32_t handle, int32_t stage, uint16_t* mask, int32_t capacity);

/* Width x height bytes: 1 on the object of one box, and 0 elsewhere. */
SCONCE_FLAT sconce_flat_box_mask(int32_t handle, int32_t index, uint8_t* mask, int32_t capacity);

SCONCE_FLAT sconce_flat_anomaly_score(int32_t handle, double* score);
SCONCE_FLAT sconce_flat_heat_map(int32_t handle, float* heat, int32_t capacity);

/* Channels x height x width, of a segmenter that was opened with "probabilities=on". */
SCONCE_FLAT sconce_flat_probabilities(int32_t handle, float* probabilities, int32_t capacity);

/* Draws the result and its verdict on the frame that was run, and refuses any other. `bgr` gets width x height x 3
 * bytes: blue, green and red, top row first and without padding. */
SCONCE_FLAT sconce_flat_overlay(int32_t handle, const void* pixels, int32_t bytes, int32_t width, int32_t height,
                                int32_t stride, uint32_t format, uint8_t* bgr, int32_t capacity);

/* The bytes of one output of a raw model. The JSON has its name and shape. */
SCONCE_FLAT sconce_flat_tensor(int32_t handle, int32_t index, void* bytes, int32_t capacity, int32_t* needed);

#ifdef __cplusplus
}
#endif

#endif
