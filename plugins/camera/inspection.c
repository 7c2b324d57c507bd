#include "inspection.h"

#include <stddef.h>

/* With when_full=refuse a full queue turns a frame away at once, where the default would hold up the SDK's thread. */
static const char options[] = "when_full=refuse;queue=4";

static const uint64_t stop_timeout_us = 5000000;

static void SCONCE_CALL on_completion(void* user, uint64_t tag, sconce_status status, sconce_result result,
                                      const char* message) {
    const inspection* self = user;
    int32_t verdict = SCONCE_VERDICT_FAIL;
    if (status != SCONCE_OK) {
        self->report(self->user, tag, 0, NULL, message);
        return;
    }
    sconce_result_verdict(result, &verdict); /* without rules it stays a fail */
    self->report(self->user, tag, verdict == SCONCE_VERDICT_PASS, result, NULL);
    sconce_release(result);
}

sconce_status inspection_open(inspection* self, const char* model_path, inspection_report report, void* user) {
    self->camera = NULL;
    self->report = report;
    self->user = user;
    return sconce_open(model_path, options, &self->model);
}

void inspection_on_frame(inspection* self, const void* pixels, uint64_t bytes, uint32_t width, uint32_t height,
                         int64_t stride, uint32_t pixel_format, uint64_t frame_number) {
    sconce_frame frame = {sizeof frame, pixel_format, width, height, {{pixels, bytes, stride}}};
    sconce_submission submission = {sizeof submission};
    frame.tag = frame_number;
    frame.camera = self->camera;
    submission.callback = on_completion;
    submission.user = self;
    if (sconce_submit(self->model, &frame, &submission, NULL) != SCONCE_OK)
        self->report(self->user, frame_number, 0, NULL, sconce_last_error());
}

void inspection_close(inspection* self) {
    sconce_drain(self->model, stop_timeout_us); /* those that it gives up on are reported too */
    sconce_release(self->model);
    self->model = NULL;
}
