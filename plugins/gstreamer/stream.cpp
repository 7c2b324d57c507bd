#include "stream.hpp"

#include <utility>

#include "caps.hpp"
#include "overlay.hpp"

namespace sconce::gst {
namespace {

ElementStream& stream_of(GstPad* pad) { return *static_cast<ElementStream*>(gst_pad_get_element_private(pad)); }

GstPad* add_pad(GstElement* element, const char* name, ElementStream* stream) {
    GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
    gst_pad_set_element_private(pad, stream);
    gst_element_add_pad(element, pad);
    return pad;
}

}  // namespace

ElementStream::ElementStream(GstElement* element)
    : element_(element), sink_(add_pad(element, "sink", this)), source_(add_pad(element, "src", this)) {
    gst_pad_set_chain_function(sink_,
                               [](GstPad* pad, GstObject*, GstBuffer* in) { return stream_of(pad).receive(in); });
    gst_pad_set_event_function(sink_,
                               [](GstPad* pad, GstObject*, GstEvent* in) { return stream_of(pad).receive_event(in); });
    for (GstPad* side : {sink_, source_}) {
        gst_pad_set_query_function(
            side, [](GstPad* pad, GstObject*, GstQuery* query) { return stream_of(pad).answer(pad, query); });
    }
    gst_pad_set_event_function(source_, [](GstPad* pad, GstObject* parent, GstEvent* event) -> gboolean {
        // A late display would otherwise make decoders skip frames before they are counted here.
        if (GST_EVENT_TYPE(event) != GST_EVENT_QOS) return gst_pad_event_default(pad, parent, event);
        gst_event_unref(event);
        return TRUE;
    });
    gst_pad_set_activatemode_function(source_, [](GstPad* pad, GstObject*, GstPadMode mode, gboolean active) {
        return gboolean{mode == GST_PAD_MODE_PUSH && stream_of(pad).set_running(active) &&
                        (active || gst_pad_stop_task(pad))};
    });
}

void ElementStream::start(std::shared_ptr<const Model> model) {
    model_ = std::move(model);
    draws_ = settings.overlay;
    counts.inspected = counts.errors = counts.dropped = counts.unposted = next_frame_ = 0;
    has_dropped_ = false;
}

void ElementStream::stop() {
    discard_backlog();
    model_.reset();
    format_.reset();
    converted_ = std::vector<std::uint8_t>();
}

gboolean ElementStream::set_running(bool running) {
    backlog_.set_flushing(!running);
    if (!running) return TRUE;
    downstream_ = GST_FLOW_OK;
    return gst_pad_start_task(
        source_, [](gpointer self) { static_cast<ElementStream*>(self)->pass_on_next(); }, this, nullptr);
}

GstFlowReturn ElementStream::receive(GstBuffer* buffer) try {
    BacklogEntry frame{.buffer = BufferRef(buffer), .format = format_};
    if (!format_) return GST_FLOW_NOT_NEGOTIATED;
    const bool drops = settings.drop;
    const Backlog::Room room = backlog_.find_room(settings.max_frames);
    if (room == Backlog::Room::flushing) return GST_FLOW_FLUSHING;
    frame.outcome.frame = next_frame_++;
    frame.follows_a_gap = std::exchange(has_dropped_, drops && room == Backlog::Room::full);
    if (has_dropped_) {
        frame.outcome.fail(SCONCE_ERROR_DROPPED, "not inspected: the element already held max-frames");
        report(frame.outcome, describe(frame.outcome, buffer));
    } else {
        // Submitted before the wait, so that a changeover during the wait does not reach this frame.
        submit(frame);
        backlog_.add(std::move(frame));
        if (!drops && !backlog_.wait_for_room(settings.max_frames)) return GST_FLOW_FLUSHING;
    }
    return downstream_;
} catch (const std::exception& error) {
    post_failure(error);
    return GST_FLOW_ERROR;
}

void ElementStream::submit(BacklogEntry& frame) try {
    if (GST_BUFFER_FLAG_IS_SET(frame.buffer.get(), GST_BUFFER_FLAG_CORRUPTED))
        throw Exception(SCONCE_ERROR_FRAME, "not inspected: the source marked this buffer as corrupted");
    const MappedFrame pixels(*format_, frame.buffer.get());
    sconce_frame view = pixels.frame(converted_);
    view.tag = frame.outcome.frame;
    if (!settings.camera.empty()) view.camera = settings.camera.c_str();
    frame.request = model_->submit(view, {}, {}, SCONCE_SUBMIT_BACKLOG);
} catch (const Exception& error) {
    frame.outcome.fail(error.status(), error.what());
}

gboolean ElementStream::receive_event(GstEvent* event) try {
    EventRef owned(event);
    switch (GST_EVENT_TYPE(event)) {
        case GST_EVENT_FLUSH_START: {
            const gboolean passed_on = gst_pad_push_event(source_, owned.release());
            set_running(false);
            gst_pad_pause_task(source_);
            return passed_on;
        }
        case GST_EVENT_FLUSH_STOP: {
            set_running(false);  // a flush may have no start
            gst_pad_pause_task(source_);
            discard_backlog();
            const gboolean passed_on = gst_pad_push_event(source_, owned.release());
            return gst_pad_is_active(source_) && set_running(true) && passed_on;
        }
        case GST_EVENT_CAPS: {
            GstCaps* caps = nullptr;
            gst_event_parse_caps(event, &caps);
            format_ = std::make_shared<const VideoFormat>(caps, settings.significant_bits);
            if (draws_) owned.reset(gst_event_new_caps(overlay_caps(caps).get()));
            break;
        }
        case GST_EVENT_STREAM_START:
        case GST_EVENT_SEGMENT:
            downstream_ = GST_FLOW_OK;
            break;
        default:
            if (!GST_EVENT_IS_SERIALIZED(event)) return gst_pad_push_event(source_, owned.release());
    }
    backlog_.add({.event = std::move(owned)});
    backlog_.wait_for_room(SIZE_MAX);  // after a flush, discard_backlog() deals with the event
    return TRUE;
} catch (const std::exception& error) {
    post_failure(error);
    return FALSE;
}

gboolean ElementStream::answer(GstPad* pad, GstQuery* query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
        GstCaps* filter = nullptr;
        gst_query_parse_caps(query, &filter);
        gst_query_set_caps_result(query,
                                  possible_caps(pad, pad == sink_ ? source_ : sink_, filter, settings.overlay).get());
        return TRUE;
    }
    if (pad == sink_ && GST_QUERY_IS_SERIALIZED(query) && !backlog_.drain()) return FALSE;
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) return answer_allocation(query);
    return gst_pad_query_default(pad, GST_OBJECT(element_), query);
}

gboolean ElementStream::answer_allocation(GstQuery* query) {
    if (draws_) {  // nothing downstream sees these buffers, so any stride will do
        gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
        return TRUE;
    }
    if (!gst_pad_peer_query(source_, query)) return FALSE;
    // Upstream must really crop, and not leave that to the sink.
    if (guint index = 0; gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &index))
        gst_query_remove_nth_allocation_meta(query, index);
    return TRUE;
}

void ElementStream::pass_on_next() {
    std::optional<BacklogEntry> entry = backlog_.take();
    if (!entry) return static_cast<void>(gst_pad_pause_task(source_));
    try {
        if (entry->event) {
            pass_on_event(std::move(entry->event));
        } else {
            downstream_ = pass_on_frame(*entry);
        }
    } catch (const std::exception& error) {
        post_failure(error);
        downstream_ = GST_FLOW_ERROR;
    }
    backlog_.done();
}

void ElementStream::pass_on_event(EventRef event) {
    // Upstream has ended, and will not learn of this from another frame.
    const GstFlowReturn flow = downstream_;
    if (GST_EVENT_TYPE(event.get()) == GST_EVENT_EOS && (flow == GST_FLOW_NOT_LINKED || flow < GST_FLOW_EOS))
        GST_ELEMENT_FLOW_ERROR(element_, flow);
    gst_pad_push_event(source_, event.release());
}

GstFlowReturn ElementStream::pass_on_frame(BacklogEntry& frame) {
    FrameOutcome& outcome = frame.outcome;
    try {
        if (frame.request) outcome.result = frame.request->wait();
    } catch (const Exception& error) {
        outcome.fail(error.status(), error.what());
    }
    Structure description = describe(outcome, frame.buffer.get());
    BufferRef output = draws_ ? draw_overlay(*frame.format, frame.buffer.get(), outcome)
                              : BufferRef(gst_buffer_make_writable(frame.buffer.release()));
    frame.buffer.reset();
    if (frame.follows_a_gap) GST_BUFFER_FLAG_SET(output.get(), GST_BUFFER_FLAG_DISCONT);
    annotate(output.get(), outcome, description.get());
    report(outcome, std::move(description));
    return gst_pad_push(source_, output.release());
}

void ElementStream::report(const FrameOutcome& outcome, Structure description) {
    const bool is_dropped = outcome.status == SCONCE_ERROR_DROPPED || outcome.status == SCONCE_ERROR_CANCELLED;
    const bool is_error = outcome.status != SCONCE_OK && !is_dropped;
    ++(is_error ? counts.errors : is_dropped ? counts.dropped : counts.inspected);

    // A bus keeps every message until the application takes it, and some applications never do.
    if (static_cast<guint>(unread_.use_count()) > settings.max_messages) {
        if (counts.unposted++ > 0) return;
        GST_ELEMENT_WARNING(element_, STREAM, FAILED,
                            ("max-messages results are unread, so later ones are not posted. Read the bus"), (nullptr));
        return;
    }
    if (is_error) {
        GST_ELEMENT_WARNING(element_, STREAM, FAILED, ("%s", gst_structure_get_string(description.get(), "error")),
                            (nullptr));
    }
    auto share = std::make_unique<Unread>(unread_);
    GstMessage* message = gst_message_new_element(GST_OBJECT(element_), description.release());
    gst_mini_object_weak_ref(
        GST_MINI_OBJECT_CAST(message), [](gpointer held, GstMiniObject*) { delete static_cast<Unread*>(held); },
        share.release());
    gst_element_post_message(element_, message);
}

void ElementStream::discard_backlog() {
    for (BacklogEntry& entry : backlog_.take_all()) {
        if (entry.buffer) {
            if (entry.request) sconce_cancel(entry.request->handle());
            entry.outcome.fail(SCONCE_ERROR_CANCELLED, "not inspected: the pipeline was flushed or stopped");
            report(entry.outcome, describe(entry.outcome, entry.buffer.get()));
        } else if (const GstEventType type = GST_EVENT_TYPE(entry.event.get());
                   GST_EVENT_IS_STICKY(entry.event.get()) && type != GST_EVENT_SEGMENT && type != GST_EVENT_EOS) {
            gst_pad_store_sticky_event(source_, entry.event.get());  // upstream does not send its caps again
        }
    }
}

void ElementStream::post_failure(const std::exception& error) {
    GST_ELEMENT_ERROR(element_, STREAM, FAILED, ("%s", error.what()), (nullptr));
}

}  // namespace sconce::gst
