// Every operation between the front library and the engine. Raise link_version with any change in this folder.
#pragma once

#include "base/pixel_size.hpp"
#include "os/process.hpp"
#include "protocol/pipeline_recipe.hpp"
#include "protocol/result_block.hpp"
#include "protocol/settings.hpp"

namespace sconce {

struct EngineUsage {
    DeviceUsage device;
    os::ProcessUsage process;
    void fields(auto& io) { io(device, process); }
};

}  // namespace sconce

namespace sconce::message {

enum class Kind : std::uint32_t {
    hello,
    share,  // to the worker itself. Hello stays first, so that any version understands it
    about,
    attach,
    pin,
    detach,
    open,
    inspect,
    close,
    run,
    withdraw,
    usage,
    trim,
    count_frames,  // from here on in image_messages.hpp
    decode,
    close_image,
    draw_mask,
    draw_box_mask,
    draw_overlay,
    learn = 60,  // to the engine
    lease = 100,
    finished,
    log,
    progress,  // to the front library
};

struct Nothing {
    void fields(auto& /*io*/) {}
};

template <Kind K, class R = Nothing>
struct Message : Nothing {
    static constexpr Kind kind = K;
    using Reply = R;
};

/// The first message to a worker, which then loads the engine.
struct Hello : Message<Kind::hello> {
    std::uint32_t version = 0;
    void fields(auto& io) { io(version); }
};

/// Has a worker map a buffer, and attach it.
struct Share : Message<Kind::share> {
    std::uint64_t buffer = 0, section = 0, offset = 0, size = 0;
    void fields(auto& io) { io(buffer, section, offset, size); }
};

/// Replies with JSON.
struct About : Message<Kind::about, std::string> {
    bool tries_nvrtc = false;  ///< It also compiles one line, which takes a moment.
    void fields(auto& io) { io(tries_nvrtc); }
};

/// Makes a buffer known. The address is the one thing here that belongs to a process.
struct Attach : Message<Kind::attach> {
    std::uint64_t buffer = 0, address = 0, size = 0;
    void fields(auto& io) { io(buffer, address, size); }
};

/// Pins a buffer for the model's GPU now, rather than at its first use.
struct Pin : Message<Kind::pin> {
    std::uint64_t model = 0;
    Span span;
    void fields(auto& io) { io(model, span); }
};

struct Detach : Message<Kind::detach> {
    std::uint64_t buffer = 0;
    void fields(auto& io) { io(buffer); }
};

/// What rules can ask of one network. A plain model has one, without a name.
struct StageFacts {
    std::string name;
    std::int32_t task = 0;
    std::vector<std::string> labels;  ///< All that its items can have. Empty if they are numbers.
    bool has_regions = false;
    double least_score = 0;                ///< The threshold of its boxes, heat or mask.
    std::vector<std::string> file_labels;  ///< Those that were read from a file, for a second opening.
    std::int32_t background = -1;          ///< The class that makes no regions.
    bool is_sigmoid = false;               ///< Several of its classes can be true at once.
    double best_score = 1;                 ///< No region of a segmenter scores more.
    bool has_raw_scores = false;           ///< A classifier's scores are not from 0 to 1.
    std::uint32_t top = 5;                 ///< How many classes a classifier lists.
    std::uint32_t most_items = 0;          ///< That a rule can count in one frame, or zero for any number.
    std::uint64_t min_area = 1;            ///< Of a region.
    std::uint32_t width = 0, height = 0;   ///< Of the network's input, or zero where the recipe gives none.
    std::uint32_t short_side = 0;          ///< Zero unless the fit is a crop.
    std::vector<std::string> keypoints;    ///< A name for each key point of a box, which may be empty.
    std::string rules;                     ///< The JSON in its own recipe, or empty.
    PixelSize pixel_size;                  ///< That in its own recipe.
    bool is_tip_only = false;              ///< Its regions cover only the heat above the threshold that finds them.
    std::string reference;                 ///< The file of its fixed reference image, for a second opening.
    void fields(auto& io) {
        io(name, task, labels, has_regions, least_score, file_labels, background, is_sigmoid, best_score,
           has_raw_scores, top, most_items, min_area, width, height, short_side, keypoints, rules, pixel_size,
           is_tip_only, reference);
    }
};

struct Opened {
    std::uint32_t lanes = 0;
    std::string sha256, description;
    std::string why_no_frames;  ///< Empty if it takes them.

    /// What a second opening must be told, to come out the same.
    std::int32_t device = 0;
    std::uint32_t threads = 0;

    std::vector<StageFacts> stages;
    std::string recipe_sha256;
    std::string recipe_origin;
    std::string rules, rules_origin;  ///< JSON, not checked yet, and where it stands. Empty if there are none.
    std::string why_no_web;           ///< Empty if it takes strips.
    bool decode_gray = false;         ///< Image files are to be decoded with SCONCE_DECODE_GRAY.
    bool decode_window = false;       ///< The same for SCONCE_DECODE_WINDOW.
    bool assumes_16_bits = false;     ///< A recipe scales a 16-bit frame by its depth, and does not give that depth.
    bool uploads = false;             ///< Its device works on copies of the frames.
    bool resizes_once = false;        ///< One resize is all that reads a frame, so it may be staged in part, or late.

    // Set by the front library.
    std::optional<PipelineRecipe> pipeline;
    PixelSize pixel_size;  ///< That of its recipe, or of its pipeline.
    void fields(auto& io) {
        io(lanes, sha256, description, why_no_frames, device, threads, stages, recipe_sha256, recipe_origin, rules,
           rules_origin, why_no_web, decode_gray, decode_window, assumes_16_bits, uploads, resizes_once);
    }
};

struct Open : Message<Kind::open, Opened> {
    std::uint64_t model = 0;  ///< The front library names it, so the name outlives a worker.
    std::string name;
    Span file;
    std::optional<std::string> recipe;
    std::string recipe_origin;
    bool recipe_is_beside = false;
    bool recipe_is_inherited = false;   ///< It is the last model's, so one inside this model comes first.
    std::string folder, recipe_folder;  ///< The model's and that recipe's, where a labels file is looked for.
    std::vector<std::string> labels;    ///< Unless empty, in place of that file.
    std::string reference;              ///< Unless empty, in place of the reference image's file.
    Settings settings;

    /// Where `file` is a pipeline: what it says, and its stages' models in its order. Or why it cannot be read.
    std::optional<PipelineRecipe> pipeline;
    std::vector<Open> stages;
    sconce_status pipeline_status = SCONCE_OK;
    std::string pipeline_problem;
    void fields(auto& io) {
        io(model, name, file, recipe, recipe_origin, recipe_is_beside, recipe_is_inherited, folder, recipe_folder,
           labels, reference, settings, pipeline, stages, pipeline_status, pipeline_problem);
    }
};

/// Opens a model and closes it again. Replies with JSON, whether or not it opened.
struct Inspect : Message<Kind::inspect, std::string> {
    Open open;
    void fields(auto& io) { io(open); }
};

/// Returns once every request of the model has finished.
struct Close : Message<Kind::close> {
    std::uint64_t model = 0;
    void fields(auto& io) { io(model); }
};

/// Host memory that a request wants, or is given in advance.
struct Allocation {
    Span span;
    Purpose purpose = Purpose::output;
    void fields(auto& io) { io(span, purpose); }
};

/// Returns at once. Unless it fails, exactly one Finished follows.
struct Run : Message<Kind::run> {
    std::uint64_t model = 0, operation = 0;
    std::vector<FrameBlock> frames;    ///< Either frames,
    std::vector<TensorBlock> tensors;  ///< or tensors and their tag.
    std::uint64_t tag = 0;
    Extras extras;
    bool self_check = false;         ///< In place of either, and with no result.
    std::optional<WebBlock> web;     ///< The one frame is the rows of a web that are still needed.
    std::vector<Allocation> spares;  ///< Each saves a Lease, which costs a worker a round trip.
    bool asks_for_rows = false;      ///< For Finished::rows_read.
    void fields(auto& io) {
        io(model, operation, frames, tensors, tag, extras, self_check, web, spares, asks_for_rows);
    }
};

/// Finishes a request that still waits, with that status. Replies false if it has already left the queue.
struct Withdraw : Message<Kind::withdraw, bool> {
    std::uint64_t model = 0, operation = 0;
    sconce_status status = SCONCE_ERROR_CANCELLED;
    std::string error;
    void fields(auto& io) { io(model, operation, status, error); }
};

struct Usage : Message<Kind::usage, EngineUsage> {
    std::uint64_t model = 0;
    void fields(auto& io) { io(model); }
};

struct Trim : Message<Kind::trim> {
    std::uint64_t model = 0;
    void fields(auto& io) { io(model); }
};

/// Asks for host memory, which lives as long as the operation that `operation` names, or the result that refers to it.
struct Lease : Message<Kind::lease, Span> {
    std::uint64_t operation = 0, size = 0;
    Purpose purpose = Purpose::output;
    void fields(auto& io) { io(operation, size, purpose); }
};

/// The engine no longer touches any of the request's buffers.
struct Finished : Message<Kind::finished> {
    std::uint64_t operation = 0;
    sconce_status status = SCONCE_OK;
    std::string error;
    std::vector<ResultBlock> results;
    std::vector<Allocation> used;  ///< The sizes of the memory that it took, as a guess at the next request's.

    /// If asked for: the rows of the first frame's window that the model reads, in order. Empty if all are needed.
    std::vector<std::uint32_t> rows_read;
    void fields(auto& io) { io(operation, status, error, results, used, rows_read); }
};

/// A request of many tiles, crops or frames has finished another run of a network, so its watchdog starts again.
/// Operation zero is a long call, such as building a TensorRT engine: the timeout of every call starts again.
struct Progress : Message<Kind::progress> {
    std::uint64_t operation = 0;
    void fields(auto& io) { io(operation); }
};

struct Log : Message<Kind::log> {
    std::int32_t level = 0;
    std::string text;
    void fields(auto& io) { io(level, text); }
};

}  // namespace sconce::message
