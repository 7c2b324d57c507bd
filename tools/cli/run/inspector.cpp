#include "run/inspector.hpp"

#include <fstream>
#include <thread>

#include "console/json.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "run/cores.hpp"
#include "run/interrupts.hpp"
#include "run/opening.hpp"

namespace sconce::cli {
namespace {

bool ended_a_worker(sconce_status status) {
    return status == SCONCE_ERROR_WORKER_CRASHED || status == SCONCE_ERROR_WORKER_KILLED ||
           status == SCONCE_ERROR_WORKER_HUNG || status == SCONCE_ERROR_DEVICE_LOST;
}

bool may_be_anothers_fault(sconce_status status) {
    return ended_a_worker(status) || status == SCONCE_ERROR_UNAVAILABLE || status == SCONCE_ERROR_OUT_OF_MEMORY;
}

/// Whether an output failed for its name alone. The library gives the system's reason only as words.
bool blames_the_name(std::string_view message) {
    for (const std::errc reason :
         {std::errc::filename_too_long, std::errc::not_a_directory, std::errc::is_a_directory, std::errc::file_exists,
          std::errc::invalid_argument, std::errc::illegal_byte_sequence}) {
        if (message.ends_with(std::make_error_code(reason).message())) return true;
    }
    return false;
}

/// Nothing for a file that is better left to sconce_decode_file: one that cannot be read, whose message is the
/// library's to give; and a huge one.
std::optional<std::string> read_plain_image(const std::filesystem::path& path) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error || size == 0 || size > 64U << 20) return std::nullopt;
    std::ifstream file(path, std::ios::binary);
    std::string bytes(static_cast<std::size_t>(size), '\0');
    if (!file.read(bytes.data(), std::ssize(bytes))) return std::nullopt;
    return bytes;
}

Json first_fields(const FrameJob& job, const std::string& error = "") {
    Json row{{"file", job.input.path},
             {"name", job.input.name + job.frame.mark()},
             {"status", error.empty() ? "ok" : "error"}};
    if (job.file) row.update({{"frame", job.frame.index}, {"frames", job.frame.count}});
    if (!error.empty()) row["error"] = error;
    return row;
}

}  // namespace

Inspector::Inspector(const Model& model, const RunFlags& flags, References* references)
    : model_(model),
      flags_(flags),
      references_(references),
      description_(Json::parse(model.describe())),
      isolated_(description_.at("isolation").at("isolated")),
      keeps_state_(cli::keeps_state(description_)),
      restarts_(model.health().restarts) {
    if (references != nullptr && !description_.value("takes_reference", false))
        throw std::runtime_error("--reference is given, but the model's recipe has no input.reference. Leave it out");
    if (description_.contains("stages") || description_.value("recipe", Json()).contains("input")) return;
    // The library refuses any frame, and says what to do.
    const std::uint8_t pixel = 0;
    model.run(frame(&pixel, 1, 1, 1, SCONCE_PIXEL_MONO8));
}

std::size_t Inspector::useful_jobs() const {
    const std::size_t cores = std::min<std::size_t>(usable_cores(), 32);
    const std::size_t frames =
        description_.value("lanes", std::size_t{1}) * description_.value("batch", std::size_t{1});
    return std::min(cores + 2 * frames, RunFlags::most_jobs);
}

std::optional<Json> Inspector::inspect(FrameJob& job, const Split& split) {
    const InputFile& input = job.input;
    if (!input.problem.empty()) return std::make_optional(first_fields(job, input.problem));
    std::shared_lock lock(company_);
    RowAttempt made = attempt(job, split);
    lock.unlock();
    if (keeps_state_) {
        if (ended_a_worker(made.status) || made.status == SCONCE_ERROR_UNAVAILABLE ||
            model_.health().restarts != restarts_) {
            if (Interrupts::came()) throw Interrupted();
            throw std::runtime_error(made.row.value("error", input.path) +
                                     ". The worker has ended, and the state that the network keeps is lost with it");
        }
    } else if (may_be_anothers_fault(made.status)) {
        made = attempt_alone(job, split);
    }
    if (input.may_grow && !job.file && made.unreadable) return std::nullopt;
    if (job.version.stamp != 0) job.version.add_to(made.row);
    return std::make_optional(std::move(made.row));
}

/// `more` gets the fields that the row has besides the result's.
Result Inspector::run(FrameJob& job, const Split& split, std::optional<Picture>& picture,
                      PixelBudget::PixelShare& share, Json& more) const {
    const std::uint32_t decoding = decode_flags(description_, flags_.ignore_orientation);
    if (!job.file) {
        const fs::path file = to_path(job.input.path);
        // The stamp is taken first, so that a file that changes from here on runs again under --resume.
        if (!flags_.out.empty()) job.version = {stamp_of(file), 0};
        const bool may_split = may_hold_frames(file);
        const bool needs_frame = may_split || flags_.overlays || flags_.dump_input || references_ != nullptr ||
                                 !flags_.camera.empty() || !flags_.model.pixel_size.empty();
        const auto bytes = needs_frame ? std::nullopt : read_plain_image(file);
        if (job.version.stamp != 0) job.version.digest = bytes ? digest_of_bytes(*bytes) : digest_of_file(file);
        if (bytes) {
            // This decodes into the model's own buffers, which saves fresh memory and a copy for each image.
            Result result = model_.run_encoded(bytes->data(), bytes->size(), 0, decoding);
            const sconce_result_info info = result.info();
            share.correct(std::uint64_t{3} * info.width * info.height);
            return result;
        }
        auto opened = may_split ? std::make_shared<const ImageFile>(job.input.path, decoding) : nullptr;
        if (opened && opened->count() > 1) {
            job.frame.count = opened->count();
            job.file = std::move(opened);
            split(job);
        } else {
            picture = opened ? opened->decode(0) : Picture(job.input.path, decoding);
        }
    }
    if (job.file) picture = job.file->decode(job.frame.index);

    sconce_frame pixels = picture.value().frame();
    share.correct(pixels.planes[0].size + pixels.planes[1].size + pixels.planes[2].size);
    flags_.model.apply_to(pixels, flags_.camera);
    const std::shared_ptr<const Picture> reference =
        references_ == nullptr
            ? nullptr
            : references_->load({without_copy_mark(job.input.name, job.input.path), job.frame}, decoding, more);
    if (reference) pixels.reference = &reference->frame();
    return model_.submit(pixels, {}, {}, flags_.dump_input ? SCONCE_SUBMIT_KEEP_INPUT : 0).wait();
}

Inspector::RowAttempt Inspector::attempt(FrameJob& job, const Split& split) {
    const InputFile& input = job.input;
    bool has_run = false;
    const auto row_for = [&](const auto& error) -> RowAttempt {
        const sconce_status status = error.status();
        const std::string message = error.what();
        const bool cannot_write = has_run && status == SCONCE_ERROR_FILE && !blames_the_name(message);
        if (cannot_write || (status == SCONCE_ERROR_DEVICE_LOST && !isolated_)) throw error;
        const bool unreadable = !has_run && (status == SCONCE_ERROR_FILE || status == SCONCE_ERROR_IMAGE);
        const bool is_named = message.starts_with(input.path + ": ") || message.starts_with(input.path + ", frame ") ||
                              (unreadable && status == SCONCE_ERROR_FILE && !message.starts_with("its "));
        return {first_fields(job, is_named ? message : input.path + job.frame.mark() + ": " + message), status,
                unreadable};
    };
    try {
        PixelBudget::PixelShare share(budget_);
        std::optional<Picture> picture;
        Json more = Json::object();
        const Result result = run(job, split, picture, share, more);
        has_run = true;
        Json row = first_fields(job);
        row.update(more);
        row.update(Json::parse(result.json()));
        if (!flags_.out.empty())
            write_outputs(row, result, picture ? &picture->frame() : nullptr, description_, flags_);
        return {std::move(row)};
    } catch (const Exception& error) {
        return row_for(error);
    } catch (const Error& error) {
        return row_for(error);
    } catch (const std::bad_alloc&) {
        return {first_fields(job, input.path + ": there is not enough memory for it"), SCONCE_ERROR_OUT_OF_MEMORY};
    }
}

/// Any input that was under way may have ended the worker, or used up the memory. So this one runs again with no other
/// beside it, and has failed only if that goes wrong too.
Inspector::RowAttempt Inspector::attempt_alone(FrameJob& job, const Split& split) {
    const std::unique_lock lock(company_);
    const auto give_up_at = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
        if (Interrupts::came()) throw Interrupted();
        RowAttempt made = attempt(job, split);
        // A scheduler's signal reaches the worker too.
        if (ended_a_worker(made.status) && Interrupts::came()) throw Interrupted();
        if (made.status != SCONCE_ERROR_UNAVAILABLE) return made;
        if (model_.health().state == SCONCE_STATE_FAILED || std::chrono::steady_clock::now() > give_up_at)
            throw std::runtime_error(made.row["error"].get<std::string>());
    }
}

}  // namespace sconce::cli
