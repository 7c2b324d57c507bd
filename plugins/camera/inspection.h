/* Inspects frames that a camera's SDK hands to a callback: on the SDK's own thread, which must not block, and in
 * memory that the SDK reuses as soon as the callback returns. Copy this file and inspection.c into your program. */
#ifndef INSPECTION_H
#define INSPECTION_H

#include <sconce/sconce.h>

/* Called exactly once for each frame. `result` is valid during the call. It is NULL for a frame that was not inspected,
 * and `error` then says why. Only a result that meets the model's rules has `passed` set.
 *
 * Results come in on Sconce's thread, and a frame that is turned away on the SDK's. So this may be called from both at
 * once, and must not block either. */
typedef void (*inspection_report)(void* user, uint64_t frame_number, int passed, sconce_result result,
                                  const char* error);

typedef struct inspection {
    sconce_model model;
    inspection_report report;
    void* user;
    const char* camera; /* for rules that have "cameras": set it after opening, and before the camera starts */
} inspection;

/* Takes seconds, so do it before the camera starts. `self` must stay where it is until it is closed. */
sconce_status inspection_open(inspection* self, const char* model_path, inspection_report report, void* user);

/* Call this from the SDK's callback. It copies the pixels, and returns without waiting for the network.
 * `pixel_format` is the camera's PFNC code. `stride` is the bytes from a row to the next, or 0 without padding. */
void inspection_on_frame(inspection* self, const void* pixels, uint64_t bytes, uint32_t width, uint32_t height,
                         int64_t stride, uint32_t pixel_format, uint64_t frame_number);

/* Stop the camera first. The frames under way get five seconds to finish, and the rest are reported as not inspected.
 * On return all have been reported. */
void inspection_close(inspection* self);

#endif
