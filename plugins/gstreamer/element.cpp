// sconceinfer as GObject sees it: its properties, its states and its plugin.
#include "caps.hpp"
#include "model_choice.hpp"
#include "stream.hpp"

using namespace sconce::gst;

namespace {

struct Parts {
    explicit Parts(GstElement* element) : stream(element) {}

    ModelChoice choice;
    ElementStream stream;
};

enum class Property : guint {
    model = 1,
    options,
    rules,
    overlay,
    when_behind,
    max_frames,
    max_messages,
    significant_bits,
    inspected,
    errors,
    dropped,
    unposted,
    camera
};

enum WhenBehind : gint { block, drop };

}  // namespace

struct GstSconceInfer {
    GstElement element;
    Parts* parts;
};

struct GstSconceInferClass {
    GstElementClass element_class;
};

G_DEFINE_TYPE(GstSconceInfer, gst_sconce_infer, GST_TYPE_ELEMENT)

namespace {

Parts& parts_of(gpointer element) { return *static_cast<GstSconceInfer*>(element)->parts; }

GType when_behind_type() {
    static const GEnumValue values[] = {
        {block, "Hold up the source", "block"}, {drop, "Drop the new frame, and count it", "drop"}, {}};
    static const GType type = g_enum_register_static("GstSconceInferWhenBehind", values);
    return type;
}

std::string text_of(const gchar* text) { return text != nullptr ? text : ""; }

std::string text_of(const GValue* value) { return text_of(g_value_get_string(value)); }

void require_ready(GObject* object) {
    if (GST_STATE(object) > GST_STATE_READY) throw std::runtime_error("set the element to READY first");
}

gboolean change_product(GstElement* element, const gchar* model, const gchar* recipe, const gchar* rules) try {
    parts_of(element).choice.set_product(text_of(model), text_of(recipe), text_of(rules));
    return TRUE;
} catch (const std::exception& error) {
    GST_ELEMENT_WARNING(element, LIBRARY, SETTINGS, ("the product stays as it was: %s", error.what()), (nullptr));
    return FALSE;
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* spec) try {
    ModelChoice& choice = parts_of(object).choice;
    ElementStream::Properties& settings = parts_of(object).stream.settings;
    switch (static_cast<Property>(id)) {
        case Property::model:
            return choice.set_product(text_of(value));
        case Property::options:
            return choice.set_options(text_of(value));
        case Property::rules:
            return choice.set_rules(text_of(value));
        case Property::camera:
            require_ready(object);
            settings.camera = text_of(value);
            return;
        case Property::overlay:
            require_ready(object);
            return settings.overlay.store(g_value_get_boolean(value));
        case Property::when_behind:
            return settings.drop.store(g_value_get_enum(value) == drop);
        case Property::max_frames:
            return settings.max_frames.store(g_value_get_uint(value));
        case Property::max_messages:
            return settings.max_messages.store(g_value_get_uint(value));
        case Property::significant_bits:
            require_ready(object);
            return settings.significant_bits.store(g_value_get_uint(value));
        default:
            G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
} catch (const std::exception& error) {
    GST_ELEMENT_WARNING(object, LIBRARY, SETTINGS, ("%s stays as it was: %s", spec->name, error.what()), (nullptr));
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* spec) try {
    const auto& [choice, stream] = parts_of(object);
    switch (static_cast<Property>(id)) {
        case Property::model:
            return g_value_set_string(value, choice.path().c_str());
        case Property::options:
            return g_value_set_string(value, choice.options().c_str());
        case Property::rules:
            return g_value_set_string(value, choice.rules().c_str());
        case Property::camera:
            return g_value_set_string(value, stream.settings.camera.c_str());
        case Property::overlay:
            return g_value_set_boolean(value, stream.settings.overlay);
        case Property::when_behind:
            return g_value_set_enum(value, stream.settings.drop ? drop : block);
        case Property::max_frames:
            return g_value_set_uint(value, stream.settings.max_frames);
        case Property::max_messages:
            return g_value_set_uint(value, stream.settings.max_messages);
        case Property::significant_bits:
            return g_value_set_uint(value, stream.settings.significant_bits);
        case Property::inspected:
            return g_value_set_uint64(value, stream.counts.inspected);
        case Property::errors:
            return g_value_set_uint64(value, stream.counts.errors);
        case Property::dropped:
            return g_value_set_uint64(value, stream.counts.dropped);
        case Property::unposted:
            return g_value_set_uint64(value, stream.counts.unposted);
        default:
            G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
} catch (const std::exception& error) {
    GST_ELEMENT_WARNING(object, LIBRARY, FAILED, ("%s cannot be read: %s", spec->name, error.what()), (nullptr));
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) try {
    auto& [choice, stream] = parts_of(element);
    if (change == GST_STATE_CHANGE_NULL_TO_READY) choice.open();
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED) stream.start(choice.model());
    const GstStateChangeReturn outcome =
        GST_ELEMENT_CLASS(gst_sconce_infer_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) stream.stop();
    if (change == GST_STATE_CHANGE_READY_TO_NULL) choice.close();
    return outcome;
} catch (const std::exception& error) {
    GST_ELEMENT_ERROR(element, LIBRARY, INIT, ("%s", error.what()), (nullptr));
    return GST_STATE_CHANGE_FAILURE;
}

void finalize(GObject* object) {
    delete &parts_of(object);
    G_OBJECT_CLASS(gst_sconce_infer_parent_class)->finalize(object);
}

void install_properties(GObjectClass* type) {
    const auto add = [&](Property id, GParamSpec* spec) { g_object_class_install_property(type, guint(id), spec); };
    const auto flags = [](int more) { return GParamFlags(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS | more); };
    const GParamFlags when_null = flags(G_PARAM_WRITABLE), when_ready = flags(when_null | GST_PARAM_MUTABLE_READY),
                      live = flags(when_null | GST_PARAM_MUTABLE_PLAYING);
    const auto count = [&](const char* name, const char* title, const char* meaning) {
        return g_param_spec_uint64(name, title, meaning, 0, G_MAXUINT64, 0, flags(0));
    };
    const ElementStream::Properties defaults;
    constexpr guint sconces_default_queue = 16;  // so that submitting a frame never waits

    add(Property::model, g_param_spec_string("model", "Model", "The path of a model or a pipeline", "", live));
    add(Property::options,
        g_param_spec_string("options", "Options", "Sconce's options, such as device=cuda:0;lanes=2", "", when_null));
    add(Property::rules,
        g_param_spec_string("rules", "Rules", "Rules for pass or fail as JSON. Empty: the recipe's", "", live));
    add(Property::camera,
        g_param_spec_string("camera", "Camera", "The name that chooses among the rules' cameras", "", when_ready));
    add(Property::overlay, g_param_spec_boolean("overlay", "Overlay", "Give BGRx with the result drawn on it",
                                                defaults.overlay, when_ready));
    add(Property::when_behind,
        g_param_spec_enum("when-behind", "When behind", "What to do with a frame beyond max-frames", when_behind_type(),
                          block, live));
    add(Property::max_frames, g_param_spec_uint("max-frames", "Most frames", "The most frames that the element holds",
                                                1, sconces_default_queue, defaults.max_frames, live));
    add(Property::max_messages,
        g_param_spec_uint("max-messages", "Most messages", "The most results that may wait on the bus", 1, G_MAXINT,
                          defaults.max_messages, live));
    add(Property::significant_bits,
        g_param_spec_uint("significant-bits", "Significant bits",
                          "How many low bits of a 16-bit sample hold the signal. 0: as the recipe says", 0, 16,
                          defaults.significant_bits, when_ready));
    add(Property::inspected, count("inspected", "Inspected", "Frames that gave a result"));
    add(Property::errors, count("errors", "Errors", "Frames that gave an error"));
    add(Property::dropped, count("dropped", "Dropped", "Frames that were dropped or flushed"));
    add(Property::unposted, count("unposted", "Unposted", "Frames whose message was left out, beyond max-messages"));
}

gboolean register_element(GstPlugin* plugin) {
    return gst_element_register(plugin, "sconceinfer", GST_RANK_NONE, gst_sconce_infer_get_type());
}

}  // namespace

static void gst_sconce_infer_class_init(GstSconceInferClass* klass) {
    GObjectClass* object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    install_properties(object);
    g_signal_new_class_handler("change-product", G_TYPE_FROM_CLASS(klass),
                               GSignalFlags(G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION), G_CALLBACK(change_product), nullptr,
                               nullptr, nullptr, G_TYPE_BOOLEAN, 3, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_STRING);
    register_result_meta();

    GstElementClass* element = &klass->element_class;
    element->change_state = change_state;
    gst_element_class_set_static_metadata(element, "Sconce inference", "Filter/Analyzer/Video",
                                          "Inspects each frame with a model", "Sconce maintainers");
    const CapsRef caps = accepted_caps();
    gst_element_class_add_pad_template(element, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps.get()));
    gst_element_class_add_pad_template(element, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps.get()));
}

static void gst_sconce_infer_init(GstSconceInfer* self) { self->parts = new Parts(&self->element); }

#define PACKAGE "sconce"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, sconce, "Inspection with Sconce", register_element,
                  SCONCE_VERSION, GST_LICENSE_UNKNOWN, "Sconce", "Unknown package origin")
