/* Runs GStreamer pipelines for the tests. It reads a command from each line, with tabs between the words, and answers
 * with a line of JSON. It also writes one for each bus message, and for each buffer that reaches the element "last". */
#include <gst/video/video.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef WITH_ARAVIS
#include <arv.h>
#endif

static GstElement* pipeline = NULL;
static guint next_flags = 0;
static gint leaves_messages = FALSE; /* on the bus, as an application that never reads it */

static void add_text(GString* json, const char* text) {
    g_string_append_c(json, '"');
    for (; *text != '\0'; ++text) {
        if (*text == '"' || *text == '\\' || (guchar)*text < ' ') {
            g_string_append_printf(json, "\\u%04x", *text);
        } else {
            g_string_append_c(json, *text);
        }
    }
    g_string_append_c(json, '"');
}

static void add_value(GString* json, const GValue* value) {
    g_autofree gchar* number = G_VALUE_HOLDS_STRING(value) ? NULL : gst_value_serialize(value);
    if (number == NULL) {
        add_text(json, g_value_get_string(value));
    } else {
        g_string_append(json, number);
    }
}

static void add_structure(GString* json, const GstStructure* fields) {
    g_string_append_printf(json, "{\"name\": \"%s\"", gst_structure_get_name(fields));
    for (gint i = 0; i < gst_structure_n_fields(fields); ++i) {
        const gchar* name = gst_structure_nth_field_name(fields, i);
        g_string_append_printf(json, ", \"%s\": ", name);
        add_value(json, gst_structure_get_value(fields, name));
    }
    g_string_append_c(json, '}');
}

static void print(const char* kind, const GString* json) {
    printf("[\"%s\", %s]\n", kind, json->str);
    fflush(stdout);
}

static GstBusSyncReply on_message(GstBus* bus G_GNUC_UNUSED, GstMessage* message, gpointer user G_GNUC_UNUSED) {
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) gst_message_parse_error(message, &error, NULL);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) gst_message_parse_warning(message, &error, NULL);
    if (error != NULL) add_text(json, error->message);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ELEMENT) add_structure(json, gst_message_get_structure(message));
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS) g_string_append(json, "null");
    if (json->len > 0) print(GST_MESSAGE_TYPE_NAME(message), json);
    if (g_atomic_int_get(&leaves_messages)) return GST_BUS_PASS;
    gst_message_unref(message);
    return GST_BUS_DROP;
}

static GstPadProbeReturn on_buffer(GstPad* pad G_GNUC_UNUSED, GstPadProbeInfo* info, gpointer user G_GNUC_UNUSED) {
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    GstCustomMeta* result = gst_buffer_get_custom_meta(buffer, "SconceResultMeta");
    g_autoptr(GString) json = g_string_new("{\"result\": ");
    gpointer state = NULL;
    GstMeta* meta = NULL;
    add_structure(json, gst_custom_meta_get_structure(result));
    g_string_append_printf(json, ", \"discont\": %d, \"rois\": [", GST_BUFFER_IS_DISCONT(buffer));
    while ((meta = gst_buffer_iterate_meta_filtered(buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
        const GstVideoRegionOfInterestMeta* roi = (GstVideoRegionOfInterestMeta*)meta;
        g_string_append(json, json->str[json->len - 1] == '[' ? "{\"type\": " : ", {\"type\": ");
        add_text(json, g_quark_to_string(roi->roi_type));
        g_string_append_printf(json, ", \"id\": %d, \"parent\": %d, \"rectangle\": [%u, %u, %u, %u], \"params\": [",
                               roi->id, roi->parent_id, roi->x, roi->y, roi->w, roi->h);
        for (const GList* param = roi->params; param != NULL; param = param->next) {
            add_structure(json, param->data);
            if (param->next != NULL) g_string_append_c(json, ',');
        }
        g_string_append(json, "]}");
    }
    print("buffer", g_string_append(json, "]}"));
    return GST_PAD_PROBE_OK;
}

static GstElement* named(const char* name) { return gst_bin_get_by_name(GST_BIN(pipeline), name); }

static void launch(const char* description) {
    g_autoptr(GError) error = NULL;
    pipeline = gst_parse_launch(description, &error);
    g_assert_no_error(error);
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    g_autoptr(GstElement) last = named("last");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(last, "sink");
    gst_bus_set_sync_handler(bus, on_message, NULL, NULL);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_buffer, NULL, NULL);
}

/* FILE CAPS, and for a video meta an offset and a stride for each plane. */
static void push(char** words) {
    g_autoptr(GstElement) source = named("source");
    g_autoptr(GstCaps) caps = gst_caps_from_string(words[1]);
    gchar* bytes = NULL;
    gsize size = 0, offsets[GST_VIDEO_MAX_PLANES] = {0};
    gint strides[GST_VIDEO_MAX_PLANES] = {0}, width = 0, height = 0, planes = 0;
    GstFlowReturn flow = GST_FLOW_OK;
    g_assert_true(g_file_get_contents(words[0], &bytes, &size, NULL));
    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(bytes, size);
    for (char** pair = words + 2; *pair != NULL; pair += 2, ++planes) {
        offsets[planes] = g_ascii_strtoull(pair[0], NULL, 10);
        strides[planes] = (gint)g_ascii_strtoll(pair[1], NULL, 10);
    }
    if (planes > 0) {
        const GstStructure* fields = gst_caps_get_structure(caps, 0);
        const GstVideoFormat format = gst_video_format_from_string(gst_structure_get_string(fields, "format"));
        gst_structure_get(fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, NULL);
        gst_buffer_add_video_meta_full(buffer, 0,
                                       format != GST_VIDEO_FORMAT_UNKNOWN ? format : GST_VIDEO_FORMAT_ENCODED, width,
                                       height, planes, offsets, strides);
    }
    GST_BUFFER_FLAG_SET(buffer, next_flags);
    next_flags = 0;
    g_object_set(source, "caps", caps, NULL);
    g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
}

static void obey(char** words, GString* answer) {
    const char* command = words[0];
    g_autoptr(GstElement) infer = pipeline != NULL ? named("infer") : NULL;
    if (strcmp(command, "launch") == 0) {
        launch(words[1]);
    } else if (strcmp(command, "state") == 0) {
        const GstStateChangeReturn outcome = gst_element_set_state(pipeline, (GstState)g_ascii_digit_value(*words[1]));
        g_string_append(answer, outcome != GST_STATE_CHANGE_FAILURE ? "true" : "false");
    } else if (strcmp(command, "close") == 0) {
        gst_element_set_state(pipeline, GST_STATE_NULL);
        gst_clear_object(&pipeline);
    } else if (strcmp(command, "set") == 0) {
        gst_util_set_object_arg(G_OBJECT(infer), words[1], words[2]);
    } else if (strcmp(command, "change") == 0) {
        gboolean changed = FALSE;
        g_signal_emit_by_name(infer, "change-product", words[1], words[2], words[3], &changed);
        g_string_append(answer, changed ? "true" : "false");
    } else if (strcmp(command, "leave-messages") == 0) {
        g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
        g_atomic_int_set(&leaves_messages, *words[1] == '1');
        gst_bus_set_flushing(bus, TRUE);
        gst_bus_set_flushing(bus, FALSE);
    } else if (strcmp(command, "get") == 0) {
        g_auto(GValue) value = G_VALUE_INIT;
        g_object_get_property(G_OBJECT(infer), words[1], &value);
        add_value(answer, &value);
    } else if (strcmp(command, "push") == 0) {
        push(words + 1);
    } else if (strcmp(command, "corrupt-next") == 0) {
        next_flags = GST_BUFFER_FLAG_CORRUPTED;
    } else if (strcmp(command, "end") == 0) {
        gst_element_send_event(pipeline, gst_event_new_eos());
    } else {
        g_assert_cmpstr(command, ==, "rewind");
        g_assert_true(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
    }
}

int main(void) {
    char line[16384];
#ifdef WITH_ARAVIS
    /* Aravis would otherwise broadcast on every network to find cameras. */
    arv_disable_interface("GigEVision");
    arv_disable_interface("USB3Vision");
    arv_enable_interface("Fake");
#endif
    gst_init(NULL, NULL);
    while (fgets(line, sizeof line, stdin) != NULL) {
        line[strcspn(line, "\n")] = '\0';
        g_auto(GStrv) words = g_strsplit(line, "\t", -1);
        g_autoptr(GString) answer = g_string_new(NULL);
        obey(words, answer);
        print("answer", answer->len > 0 ? answer : g_string_append(answer, "null"));
    }
    gst_deinit();
    return 0;
}
