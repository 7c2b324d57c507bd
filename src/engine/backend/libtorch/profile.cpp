#include <ATen/record_function.h>

#include <algorithm>
#include <map>

#include "libtorch/libtorch.hpp"

namespace sconce {
namespace {

/// Marks the stream around each outermost operator of the calling thread.
class Recorder {
public:
    explicit Recorder(Stream& stream) : stream_(stream) {
        active = this;
        handle_ =
            at::addThreadLocalCallback(at::RecordFunctionCallback(enter, leave).scopes({at::RecordScope::FUNCTION}));
    }

    ~Recorder() {
        at::removeCallback(handle_);
        active = nullptr;
    }

    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;

    std::vector<OperatorTime> times() {
        stream_.wait();
        std::map<std::string, OperatorTime> by_name;
        for (std::size_t call = 0; call < names_.size(); ++call) {
            OperatorTime& time = by_name[names_[call]];
            time.name = names_[call];
            ++time.calls;
            time.total_ms += stream_.milliseconds(slot(call), slot(call) + 1);
        }
        std::vector<OperatorTime> sorted;
        sorted.reserve(by_name.size());
        for (const auto& entry : by_name) sorted.push_back(entry.second);
        std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.total_ms > b.total_ms; });
        return sorted;
    }

private:
    static std::size_t slot(std::size_t call) { return Stream::stage_slots + 2 * call; }

    // LibTorch's worker threads inherit the callbacks, but have no recorder.
    static std::unique_ptr<at::ObserverContext> enter(const at::RecordFunction& function) {
        if (active != nullptr && active->depth_++ == 0) {
            active->names_.emplace_back(function.name());
            active->stream_.mark(slot(active->names_.size() - 1));
        }
        return nullptr;
    }

    static void leave(const at::RecordFunction& /*function*/, at::ObserverContext* /*context*/) {
        if (active != nullptr && --active->depth_ == 0) active->stream_.mark(slot(active->names_.size() - 1) + 1);
    }

    static inline thread_local Recorder* active = nullptr;

    Stream& stream_;
    at::CallbackHandle handle_ = 0;
    int depth_ = 0;
    std::vector<std::string> names_;
};

}  // namespace

std::vector<OperatorTime> TorchNetwork::profile(Stream& stream, const std::function<void()>& work) const {
    Recorder recorder(stream);
    stream.stall();
    work();
    return recorder.times();
}

}  // namespace sconce
