// A header-only C++17 wrapper over sconce.h, whose comments apply here too. Errors are thrown as sconce::Exception.
//
//     sconce::Model model("scratch.pt", "device=auto");
//     const sconce::Result result = model.run(sconce::frame(pixels, bytes, width, height, SCONCE_PIXEL_MONO8));
//     for (const sconce_item& region : result.regions()) std::cout << region.label << ' ' << region.area << '\n';
#ifndef SCONCE_SCONCE_HPP
#define SCONCE_SCONCE_HPP

#include <sconce/sconce.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace sconce {
inline namespace v1 {

class Exception : public std::runtime_error {
public:
    Exception(sconce_status status, const char* message) : std::runtime_error(message), status_(status) {}
    sconce_status status() const noexcept { return status_; }

private:
    sconce_status status_;
};

inline void check(sconce_status status) {
    if (status != SCONCE_OK) throw Exception(status, sconce_last_error());
}

/// A struct of the C API, zeroed, with its struct_size set.
template <class T>
T sized() {
    T value{};
    value.struct_size = sizeof value;
    return value;
}

inline sconce_frame frame(const void* pixels, std::uint64_t bytes, std::uint32_t width, std::uint32_t height,
                          std::uint32_t pixel_format, std::int64_t stride = 0) {
    auto made = sized<sconce_frame>();
    made.pixel_format = pixel_format;
    made.width = width;
    made.height = height;
    made.planes[0] = {pixels, bytes, stride};
    return made;
}

namespace detail {

struct Release {
    void operator()(void* handle) const noexcept { sconce_release(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls `function` with the arguments and then a pointer to `output`, which it returns.
template <class T, class Function, class... Arguments>
T filled(T output, Function function, Arguments... arguments) {
    check(function(arguments..., &output));
    return output;
}

template <class Function, class... Arguments>
std::string text(Function function, Arguments... arguments) {
    // Another thread may swap the model, or change its rules, between two calls.
    std::string json(4096, '\0');
    std::uint64_t needed = 0;
    sconce_status status = SCONCE_OK;
    while ((status = function(arguments..., json.data(), json.size(), &needed)) == SCONCE_ERROR_BUFFER_TOO_SMALL)
        json.resize(static_cast<std::size_t>(needed));
    check(status);
    json.resize(static_cast<std::size_t>(needed) - 1);
    return json;
}

template <class Function, class... Arguments>
std::string lent_text(Function function, Arguments... arguments) {
    sconce_buffer handle = nullptr;
    const char* json = filled<const char*>(nullptr, function, arguments..., &handle);
    const Owned<sconce_buffer> owned(handle);
    return json;
}

inline std::uint64_t count_of(std::chrono::microseconds time) {
    return time.count() < 0 ? 0 : static_cast<std::uint64_t>(time.count());
}

}  // namespace detail

inline std::string build_info() { return detail::text(sconce_build_info); }

/// JSON, even for a model that does not open.
inline std::string inspect(const std::string& path, const std::string& options = "") {
    return detail::lent_text(sconce_inspect, path.c_str(), options.c_str());
}

/// JSON, even where the engine does not load.
inline std::string run_doctor(const std::string& model_path = "", const std::string& options = "",
                              const std::string& log_folder = "") {
    return detail::lent_text(sconce_doctor, model_path.c_str(), options.c_str(), log_folder.c_str());
}

/// Makes an anomaly model from a folder of good parts. Returns JSON with the threshold and each image's score.
inline std::string learn(const std::string& good_folder, const std::string& backbone_path,
                         const std::string& model_path, const std::string& options = "") {
    return detail::lent_text(sconce_learn, good_folder.c_str(), backbone_path.c_str(), model_path.c_str(),
                             options.c_str());
}

/// The pixels of an image file, or of an overlay.
class Picture {
public:
    explicit Picture(const std::string& path, std::uint32_t flags = 0) {
        take(sconce_decode_file, path.c_str(), flags);
    }

    const sconce_frame& frame() const { return frame_; }

private:
    friend class ImageFile;
    friend class Result;

    Picture() = default;

    template <class Function, class... Arguments>
    Picture&& take(Function function, Arguments... arguments) {
        sconce_buffer handle = nullptr;
        check(function(arguments..., &handle, &frame_));
        handle_.reset(handle);
        return std::move(*this);
    }

    detail::Owned<sconce_buffer> handle_;
    sconce_frame frame_ = sized<sconce_frame>();
};

/// An image file that may hold several frames.
class ImageFile {
public:
    explicit ImageFile(const std::string& path, std::uint32_t flags = 0) {
        sconce_image handle = nullptr;
        check(sconce_image_open(path.c_str(), flags, &handle, &count_));
        handle_.reset(handle);
    }

    std::uint32_t count() const { return count_; }
    Picture decode(std::uint32_t index) const { return Picture().take(sconce_image_decode, handle_.get(), index); }

private:
    detail::Owned<sconce_image> handle_;
    std::uint32_t count_ = 0;
};

/// Pointers in what it returns, such as labels, are valid as long as the result.
class Result {
public:
    explicit Result(sconce_result handle = nullptr) : handle_(handle) {}
    sconce_result handle() const { return handle_.get(); }

    /// False for a list or a mask that was not computed, which would throw.
    bool has(std::int32_t list) const {
        std::uint32_t length = 0;
        return sconce_result_count(handle(), list, &length) == SCONCE_OK;
    }
    bool has_mask() const {
        auto view = sized<sconce_mask>();
        return sconce_result_mask(handle(), &view) == SCONCE_OK;
    }

    bool has_box_masks() const {
        auto view = sized<sconce_box_mask>();
        return sconce_result_box_mask(handle(), 0, &view) == SCONCE_OK;
    }
    bool has_heat_map() const {
        auto view = sized<sconce_tensor>();
        return sconce_result_heat_map(handle(), &view) == SCONCE_OK;
    }

    sconce_result_info info() const {
        return detail::filled(sized<sconce_result_info>(), sconce_result_get_info, handle());
    }
    std::vector<sconce_item> classes() const { return items(SCONCE_LIST_CLASSES); }
    std::vector<sconce_item> regions() const { return items(SCONCE_LIST_REGIONS); }
    sconce_mask mask() const { return detail::filled(sized<sconce_mask>(), sconce_result_mask, handle()); }
    sconce_mask stage_mask(std::uint32_t stage) const {
        return detail::filled(sized<sconce_mask>(), sconce_result_stage_mask, handle(), stage);
    }
    sconce_shape shape(std::uint32_t region) const {
        return detail::filled(sized<sconce_shape>(), sconce_result_shape, handle(), region);
    }

    /// x and y of each point.
    std::vector<double> contour(std::uint32_t region) const {
        std::uint32_t points = shape(region).contour_points;
        std::vector<double> found(std::size_t{2} * points);
        check(sconce_result_copy_contour(handle(), region, found.data(), points, &points));
        return found;
    }

    sconce_measures measures(std::int32_t list, std::uint32_t index, std::int32_t unit) const {
        return detail::filled(sized<sconce_measures>(), sconce_result_measures, handle(), list, index, unit);
    }
    sconce_rotated_box rotated_box(std::uint32_t box) const {
        return detail::filled(sized<sconce_rotated_box>(), sconce_result_rotated_box, handle(), box);
    }

    /// x, y and score of each point.
    std::vector<double> keypoints(std::uint32_t box) const {
        std::uint32_t points = 0;
        const sconce_status counted = sconce_result_copy_keypoints(handle(), box, nullptr, 0, &points);
        if (counted != SCONCE_ERROR_BUFFER_TOO_SMALL) check(counted);
        std::vector<double> found(std::size_t{3} * points);
        check(sconce_result_copy_keypoints(handle(), box, found.data(), points, &points));
        return found;
    }

    /// Throws if the model has no rules.
    bool passed() const {
        return detail::filled(std::int32_t{0}, sconce_result_verdict, handle()) == SCONCE_VERDICT_PASS;
    }
    std::vector<sconce_reason> reasons() const { return all<sconce_reason>(SCONCE_LIST_REASONS, sconce_result_reason); }
    std::string json() const { return detail::text(sconce_result_json, handle()); }

    std::vector<sconce_item> boxes() const { return items(SCONCE_LIST_BOXES); }
    sconce_box_mask box_mask(std::uint32_t index) const {
        return detail::filled(sized<sconce_box_mask>(), sconce_result_box_mask, handle(), index);
    }
    double anomaly_score() const { return detail::filled(0.0, sconce_result_anomaly_score, handle()); }
    sconce_tensor heat_map() const { return detail::filled(sized<sconce_tensor>(), sconce_result_heat_map, handle()); }
    sconce_tensor probabilities() const {
        return detail::filled(sized<sconce_tensor>(), sconce_result_probabilities, handle());
    }
    sconce_tensor input() const { return detail::filled(sized<sconce_tensor>(), sconce_result_input, handle()); }
    std::vector<sconce_tensor> tensors() const { return all<sconce_tensor>(SCONCE_LIST_TENSORS, sconce_result_tensor); }
    std::vector<sconce_operator_time> operators() const {
        return all<sconce_operator_time>(SCONCE_LIST_OPERATORS, sconce_result_operator);
    }

    /// Its scores, boxes, regions, mask and tensors as bytes, which are equal for equal answers. Not for storing.
    std::string findings() const {
        std::string bytes;
        const auto add = [&](const void* data, std::uint64_t size) {
            if (size > 0) bytes.append(static_cast<const char*>(data), static_cast<std::size_t>(size));
        };
        for (const std::int32_t list : {SCONCE_LIST_CLASSES, SCONCE_LIST_BOXES, SCONCE_LIST_REGIONS}) {
            for (const sconce_item& item : has(list) ? items(list) : std::vector<sconce_item>()) {
                for (const double value : {static_cast<double>(item.id), item.score, item.x, item.y, item.width,
                                           item.height, static_cast<double>(item.area)})
                    add(&value, sizeof value);
            }
        }
        if (double score = 0; sconce_result_anomaly_score(handle(), &score) == SCONCE_OK) add(&score, sizeof score);
        if (auto view = sized<sconce_mask>(); sconce_result_mask(handle(), &view) == SCONCE_OK)
            add(view.data, std::uint64_t{view.width} * view.height * view.bytes_per_pixel);
        for (const sconce_tensor& tensor : has(SCONCE_LIST_TENSORS) ? tensors() : std::vector<sconce_tensor>())
            add(tensor.data, tensor.size);
        return bytes;
    }

    void save_mask(const std::string& path) const { check(sconce_result_save_mask(handle(), path.c_str())); }
    void save_box_mask(std::uint32_t index, const std::string& path) const {
        check(sconce_result_save_box_mask(handle(), index, path.c_str()));
    }
    Picture overlay(const sconce_frame& source) const {
        return Picture().take(sconce_result_overlay, handle(), &source);
    }
    void save_overlay(const sconce_frame& source, const std::string& path) const {
        check(sconce_result_save_overlay(handle(), &source, path.c_str()));
    }

private:
    std::uint32_t count(std::int32_t list) const {
        return detail::filled(std::uint32_t{0}, sconce_result_count, handle(), list);
    }

    std::vector<sconce_item> items(std::int32_t list) const {
        std::uint32_t length = count(list);
        std::vector<sconce_item> found(length, sized<sconce_item>());
        check(sconce_result_copy_items(handle(), list, found.data(), length, &length));
        return found;
    }

    template <class T, class Read>
    std::vector<T> all(std::int32_t list, Read read) const {
        std::vector<T> found(count(list), sized<T>());
        for (std::uint32_t i = 0; i < found.size(); ++i) check(read(handle(), i, &found[i]));
        return found;
    }

    detail::Owned<sconce_result> handle_;
};

class Request {
public:
    explicit Request(sconce_request handle) : handle_(handle) {}
    sconce_request handle() const { return handle_.get(); }

    Result wait() const { return Result(detail::filled(sconce_result{}, sconce_wait, handle(), SCONCE_WAIT_FOREVER)); }

    /// Empty if the request has not ended by then.
    std::optional<Result> wait_for(std::chrono::microseconds timeout) const {
        sconce_result result = nullptr;
        const sconce_status status = sconce_wait(handle(), detail::count_of(timeout), &result);
        if (status == SCONCE_ERROR_TIMEOUT) return std::nullopt;
        check(status);
        return Result(result);
    }

    void cancel() const { check(sconce_cancel(handle())); }

private:
    detail::Owned<sconce_request> handle_;
};

/// Pinned memory that a model has lent.
class Buffer {
public:
    Buffer(sconce_model model, std::uint64_t size) : size_(size) {
        sconce_buffer handle = nullptr;
        check(sconce_lend(model, size, &handle, &data_));
        handle_.reset(handle);
    }

    std::uint8_t* data() const { return static_cast<std::uint8_t*>(data_); }
    std::uint64_t size() const { return size_; }

private:
    detail::Owned<sconce_buffer> handle_;
    void* data_ = nullptr;
    std::uint64_t size_;
};

/// How a request ended. The result is empty unless the status is SCONCE_OK.
struct Completion {
    std::uint64_t tag;
    sconce_status status;
    std::string message;
    Result result;
};

class Model {
public:
    explicit Model(const std::string& path, const std::string& options = "")
        : handle_(detail::filled(sconce_model{}, sconce_open, path.c_str(), options.c_str())) {}

    static Model from_memory(const void* bytes, std::uint64_t size, const char* recipe = nullptr,
                             const std::string& options = "") {
        return Model(detail::filled(sconce_model{}, sconce_open_memory, bytes, size, recipe, options.c_str()));
    }

    sconce_model handle() const { return handle_.get(); }
    std::string describe() const { return detail::text(sconce_describe, handle()); }
    sconce_statistics statistics() const {
        return detail::filled(sized<sconce_statistics>(), sconce_get_statistics, handle());
    }
    sconce_health health() const { return detail::filled(sized<sconce_health>(), sconce_get_health, handle()); }
    void swap_to(const std::string& path, const std::string& options = "") const {
        check(sconce_swap(handle(), path.c_str(), options.c_str()));
    }

    /// Changes the model, the recipe and the rules together. Set the struct_size with sized().
    void swap_to(const sconce_product& product) const { check(sconce_swap_product(handle(), &product)); }

    /// Returns their revision. Null brings back the recipe's.
    std::uint64_t set_rules(const char* json) const {
        return detail::filled(std::uint64_t{0}, sconce_set_rules, handle(), json);
    }
    std::string rules() const { return detail::text(sconce_get_rules, handle()); }
    void self_check() const { check(sconce_self_check(handle())); }

    /// False if some requests had to be cancelled.
    bool drain(std::chrono::microseconds timeout) const {
        const sconce_status status = sconce_drain(handle(), detail::count_of(timeout));
        if (status != SCONCE_ERROR_TIMEOUT) check(status);
        return status == SCONCE_OK;
    }

    void trim() const { check(sconce_trim(handle())); }
    Buffer lend(std::uint64_t size) const { return {handle(), size}; }

    Result run(const sconce_frame& source) const {
        return Result(detail::filled(sconce_result{}, sconce_run, handle(), &source));
    }

    std::vector<Result> run(const std::vector<sconce_frame>& frames) const {
        std::vector<sconce_result> handles(frames.size());
        std::vector<Result> results(frames.size());
        check(sconce_run_batch(handle(), frames.data(), static_cast<std::uint32_t>(frames.size()), handles.data()));
        for (std::size_t i = 0; i < handles.size(); ++i) results[i] = Result(handles[i]);
        return results;
    }

    Result run_encoded(const void* bytes, std::uint64_t size, std::uint64_t tag = 0, std::uint32_t flags = 0) const {
        return Result(detail::filled(sconce_result{}, sconce_run_encoded, handle(), bytes, size, flags, tag));
    }

    Result run_tensors(const std::vector<sconce_tensor>& inputs, std::uint64_t tag = 0) const {
        const auto count = static_cast<std::uint32_t>(inputs.size());
        return Result(detail::filled(sconce_result{}, sconce_run_tensors, handle(), inputs.data(), count, tag));
    }

    /// A `deadline` of zero is none. `done` runs on Sconce's thread; a std::exception that it throws is dropped.
    Request submit(const sconce_frame& source, std::chrono::microseconds deadline = {},
                   std::function<void(Completion)> done = {}, std::uint32_t flags = 0) const {
        auto submission = sized<sconce_submission>();
        submission.flags = flags;
        // One that has already passed is the shortest there is, not none.
        submission.deadline_us = deadline.count() < 0 ? 1 : detail::count_of(deadline);
        auto kept = done ? std::make_unique<Callback>(std::move(done)) : nullptr;
        submission.callback = kept ? &complete : nullptr;
        submission.user = kept.get();
        Request request(detail::filled(sconce_request{}, sconce_submit, handle(), &source, &submission));
        submission.user = kept.release();  // complete() owns it now
        return request;
    }

private:
    using Callback = std::function<void(Completion)>;

    explicit Model(sconce_model handle) : handle_(handle) {}

    static void SCONCE_CALL complete(void* user, std::uint64_t tag, sconce_status status, sconce_result result,
                                     const char* message) noexcept {
        const std::unique_ptr<Callback> done(static_cast<Callback*>(user));
        Result owned(result);
        try {
            (*done)({tag, status, message, std::move(owned)});
        } catch (const std::exception&) {
            // It must not cross the C interface.
        }
    }

    detail::Owned<sconce_model> handle_;
};

/// An image without end, which arrives in strips.
class Web {
public:
    explicit Web(const Model& model, std::uint64_t first_row = 0)
        : handle_(detail::filled(sconce_web{}, sconce_web_open, model.handle(), first_row)) {}

    sconce_web handle() const { return handle_.get(); }
    Result push(const sconce_frame& strip) const {
        return Result(detail::filled(sconce_result{}, sconce_web_push, handle(), &strip));
    }
    Result flush() const { return Result(detail::filled(sconce_result{}, sconce_web_flush, handle())); }

private:
    detail::Owned<sconce_web> handle_;
};

}  // namespace v1
}  // namespace sconce

#endif
