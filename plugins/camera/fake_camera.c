/* Drives inspection.c from the fake camera that Aravis has in its own process. The camera shows 8-bit image files in
 * turn: the frame with the number n shows the file n modulo their count. */
#include <arv.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "inspection.h"

typedef struct station {
    inspection inspection;
    sconce_frame* pictures;
    guint picture_count;
    gsize payload;
    gint frames_to_take; /* the camera thread's */
    GAsyncQueue* lines;  /* printing may block, so it is left to the main thread */
} station;

enum { timeout_s = 120 }; /* longer than the watchdog */

static gchar *rules = NULL, *camera_name = NULL, *format = NULL;
static gint frames = 8;
static gdouble rate = 4;
static const GOptionEntry flags[] = {
    {"rules", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&rules, "Rules for pass or fail, in place of the recipe's",
     "JSON"},
    {"camera", 0, 0, G_OPTION_ARG_STRING, (gpointer)&camera_name, "The camera's name in the rules", "NAME"},
    {"format", 0, 0, G_OPTION_ARG_STRING, (gpointer)&format, "The camera's pixel format. By default Mono8", "NAME"},
    {"frames", 0, 0, G_OPTION_ARG_INT, &frames, "How many frames to take. By default 8", "N"},
    {"rate", 0, 0, G_OPTION_ARG_DOUBLE, &rate, "Frames a second. By default 4", "HZ"},
    {NULL}};

/* The SDK's callback, on the SDK's thread. */
static void on_buffer(ArvStream* stream, gpointer user) {
    station* self = user;
    ArvBuffer* buffer = arv_stream_try_pop_buffer(stream);
    if (buffer == NULL) return;
    if (self->frames_to_take > 0) {
        const gboolean is_whole = arv_buffer_get_status(buffer) == ARV_BUFFER_STATUS_SUCCESS;
        --self->frames_to_take;
        inspection_on_frame(&self->inspection, arv_buffer_get_data(buffer, NULL), is_whole ? self->payload : 0,
                            arv_buffer_get_image_width(buffer), arv_buffer_get_image_height(buffer), 0,
                            arv_buffer_get_image_pixel_format(buffer), arv_buffer_get_frame_id(buffer));
    }
    arv_stream_push_buffer(stream, buffer);
}

/* A real station would queue the frame's number for its reject gate here. */
static void on_report(void* user, uint64_t frame_number, int passed, sconce_result result, const char* error) {
    GString* line = g_string_new(NULL);
    sconce_item region = {sizeof region};
    sconce_reason reason = {sizeof reason};
    g_string_printf(line, "%" PRIu64 " %s", frame_number, passed ? "pass" : "fail");
    if (result == NULL) {
        g_string_append_printf(line, "; not inspected: %s", error);
    } else {
        for (uint32_t i = 0; sconce_result_item(result, SCONCE_LIST_REGIONS, i, &region) == SCONCE_OK; ++i)
            g_string_append_printf(line, "; %s of %" PRIu64 " pixels", region.label, region.area);
        if (sconce_result_reason(result, 0, &reason) == SCONCE_OK)
            g_string_append_printf(line, "; breaks %s: %s", reason.name, reason.text);
    }
    g_async_queue_push(((station*)user)->lines, g_string_free(line, FALSE));
}

static void expose(ArvBuffer* buffer, void* user, guint32 exposure G_GNUC_UNUSED, guint32 gain G_GNUC_UNUSED,
                   ArvPixelFormat pixel_format G_GNUC_UNUSED) {
    const station* self = user;
    const sconce_frame* picture = &self->pictures[arv_buffer_get_frame_id(buffer) % self->picture_count];
    const sconce_plane* plane = &picture->planes[0];
    guint8* sensor = (guint8*)arv_buffer_get_data(buffer, NULL);
    for (gsize y = 0; y < picture->height; ++y) {
        const guint8* row = (const guint8*)plane->data + y * (plane->stride != 0 ? plane->stride : picture->width);
        memcpy(sensor + y * picture->width, row, picture->width);
    }
}

/* Returns NULL, and sets `error`, if the camera cannot show such pictures. */
static ArvCamera* open_camera(station* self, GError** error) {
    ArvCamera* camera = NULL;
    const gint width = (gint)self->pictures[0].width, height = (gint)self->pictures[0].height;

    /* Aravis would otherwise broadcast on every network to find cameras. */
    arv_disable_interface("GigEVision");
    arv_disable_interface("USB3Vision");
    arv_enable_interface("Fake");
    camera = arv_camera_new("Fake_1", error);
    if (*error == NULL) arv_camera_set_region(camera, 0, 0, width, height, error);
    if (*error == NULL) arv_camera_set_pixel_format_from_string(camera, format != NULL ? format : "Mono8", error);
    if (*error == NULL) arv_camera_set_frame_rate(camera, rate, error);
    if (*error == NULL) self->payload = arv_camera_get_payload(camera, error);
    if (*error == NULL && self->payload != (gsize)width * height)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, "the format must be Mono8 or Bayer of 8 bits");
    if (*error != NULL) {
        g_clear_object(&camera);
        return NULL;
    }
    arv_fake_camera_set_fill_pattern(arv_fake_device_get_fake_camera(ARV_FAKE_DEVICE(arv_camera_get_device(camera))),
                                     expose, self);
    return camera;
}

static void acquire(station* self, GError** error) {
    g_autoptr(ArvCamera) camera = open_camera(self, error);
    g_autoptr(ArvStream) stream = camera != NULL ? arv_camera_create_stream(camera, NULL, NULL, error) : NULL;
    if (stream == NULL) return;
    self->frames_to_take = frames;
    g_signal_connect(stream, "new-buffer", G_CALLBACK(on_buffer), self);
    arv_stream_set_emit_signals(stream, TRUE);
    arv_stream_push_buffer(stream, arv_buffer_new(self->payload, NULL)); /* one, so each frame overwrites the last */
    arv_camera_start_acquisition(camera, error);
    for (gint i = 0; *error == NULL && i < frames; ++i) {
        g_autofree gchar* line = g_async_queue_timeout_pop(self->lines, (guint64)((timeout_s + 1 / rate) * 1e6));
        if (line == NULL) {
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, "no frame was reported for %d seconds", timeout_s);
            break;
        }
        puts(line);
        fflush(stdout);
    }
    arv_stream_set_emit_signals(stream, FALSE);
    arv_camera_stop_acquisition(camera, NULL);
}

/* Returns NULL, or what is wrong. */
static const char* load_pictures(station* self, char** paths, sconce_buffer* buffers) {
    for (guint i = 0; i < self->picture_count; ++i) {
        sconce_frame* picture = &self->pictures[i];
        picture->struct_size = sizeof *picture;
        if (sconce_decode_file(paths[i], 0, &buffers[i], picture) != SCONCE_OK) return sconce_last_error();
        if (picture->pixel_format != SCONCE_PIXEL_MONO8 || picture->width != self->pictures[0].width ||
            picture->height != self->pictures[0].height)
            return "the images must be 8-bit grey, and all of one size";
    }
    return NULL;
}

int main(int argc, char** argv) {
    g_autoptr(GOptionContext) usage = g_option_context_new("MODEL IMAGE...");
    g_autoptr(GError) error = NULL;
    g_autoptr(GAsyncQueue) lines = g_async_queue_new();
    sconce_buffer* buffers = NULL;
    station self = {.lines = lines};
    const char* problem = NULL;

    g_option_context_add_main_entries(usage, flags, NULL);
    if (!g_option_context_parse(usage, &argc, &argv, &error) || argc < 3 || frames < 1 || !(rate > 0)) {
        fprintf(stderr, "%s\n", error != NULL ? error->message : "usage: fake_camera MODEL IMAGE... See --help");
        return 2;
    }
    self.picture_count = (guint)argc - 2;
    self.pictures = g_new0(sconce_frame, self.picture_count);
    buffers = g_new0(sconce_buffer, self.picture_count);
    if (inspection_open(&self.inspection, argv[1], on_report, &self) != SCONCE_OK ||
        (rules != NULL && sconce_set_rules(self.inspection.model, rules, NULL) != SCONCE_OK))
        problem = sconce_last_error();
    self.inspection.camera = camera_name;
    if (problem == NULL) problem = load_pictures(&self, argv + 2, buffers);
    if (problem == NULL) acquire(&self, &error);
    if (error != NULL) problem = error->message;
    if (problem != NULL) fprintf(stderr, "%s\n", problem);

    inspection_close(&self.inspection);
    for (guint i = 0; i < self.picture_count; ++i) sconce_release(buffers[i]);
    g_free((gpointer)buffers);
    g_free(self.pictures);
    return problem == NULL ? 0 : 2;
}
