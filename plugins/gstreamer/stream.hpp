// The element's two pads. The upstream thread only submits a frame. The source pad's task waits for its result and
// passes it on, so the camera need not wait for the network, and several lanes can be busy.
#pragma once

#include <atomic>

#include "backlog.hpp"

namespace sconce::gst {

class ElementStream {
public:
    /// Adds the pads to `element`, which must outlive this.
    explicit ElementStream(GstElement* element);

    /// Before the pads are activated, and after they are deactivated.
    void start(std::shared_ptr<const Model> model);
    void stop();

    struct Properties {
        std::atomic<bool> overlay{false}, drop{false};
        std::atomic<guint> max_frames{4}, max_messages{10000}, significant_bits{0};
        std::string camera;  // changed only while no frame flows
    } settings;

    /// Each frame that has ended is in one of the first three.
    struct Counts {
        std::atomic<guint64> inspected{0}, errors{0}, dropped{0}, unposted{0};
    } counts;

private:
    GstFlowReturn receive(GstBuffer* buffer);
    gboolean receive_event(GstEvent* event);
    gboolean answer(GstPad* pad, GstQuery* query);
    gboolean answer_allocation(GstQuery* query);
    gboolean set_running(bool running);

    void submit(BacklogEntry& frame);
    void pass_on_next();
    void pass_on_event(EventRef event);
    GstFlowReturn pass_on_frame(BacklogEntry& frame);
    void report(const FrameOutcome& outcome, Structure description);
    void discard_backlog();
    void post_failure(const std::exception& error);

    GstElement* element_;
    GstPad *sink_, *source_;
    std::shared_ptr<const Model> model_;
    bool draws_ = false;  // the overlay, as it was at the start: the caps depend on it
    Backlog backlog_;
    std::atomic<GstFlowReturn> downstream_{GST_FLOW_OK};

    /// Each message that is still alive holds a copy, which may outlive the element.
    using Unread = std::shared_ptr<char>;
    const Unread unread_ = std::make_shared<char>();

    // The upstream thread's.
    std::shared_ptr<const VideoFormat> format_;
    std::vector<std::uint8_t> converted_;
    std::uint64_t next_frame_ = 0;
    bool has_dropped_ = false;
};

}  // namespace sconce::gst
