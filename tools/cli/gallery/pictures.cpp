#include "gallery/pictures.hpp"

#include <sconce/sconce.hpp>

#include "base/text.hpp"
#include "console/console.hpp"
#include "console/parallel.hpp"
#include "console/wording.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "files/writing.hpp"
#include "gallery/layers.hpp"

namespace sconce::cli {
namespace {

/// The same for a row on every PC and in every order, and safe in any path: FNV-1a of its name. A row that
/// replaces another has another version, and so does not get the old picture.
std::string picture_name(const Row& row) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const unsigned char byte : row.name) hash = (hash ^ byte) * 0x100000001B3;
    return std::to_string(hash ^ row.version.digest);
}

/// A fifth are spread over the rest of the gallery, so that there are good parts to compare with.
std::vector<std::size_t> rows_to_copy(const std::vector<std::size_t>& order, std::size_t most) {
    if (most >= order.size()) return order;
    const std::size_t spread = most / 5;
    const std::size_t first = most - spread;
    std::vector<std::size_t> rows(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(first));
    for (std::size_t i = 0; i < spread; ++i) rows.push_back(order[first + i * (order.size() - first) / spread]);
    return rows;
}

bool is_newer(const fs::path& file, const fs::path& than) {
    std::error_code missing;
    const auto written = fs::last_write_time(file, missing);
    return !missing && written > fs::last_write_time(than, missing);
}

/// Browsers show 12 bits in 16 as black.
bool is_deep_png(const fs::path& file) {
    std::string start(25, '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    return start.starts_with("\x89PNG") && start.back() == 16;
}

class PictureCopier {
public:
    explicit PictureCopier(const GalleryPage& page) : page_(page), run_(page.run) {}

    /// Returns what went wrong with the input or its result's files, if anything did. Clears a `source` that does not
    /// show what ran.
    std::string copy(std::size_t index, fs::path& source, RowPictures& pictures) const {
        const Row& row = run_.rows[index];
        const fs::path picture = run_.output("report") / "pictures" / (picture_name(row) + ".jpg");
        const fs::path layer = fs::path(picture).replace_extension(".png");
        std::string problem;
        const auto make = [&](const fs::path& file, bool is_made, const std::function<std::string()>& encode) {
            std::string bytes;
            try {
                if (!is_made) bytes = encode();
                if (!is_made && bytes.empty()) fs::remove(file);
            } catch (const std::exception& error) {
                problem = error.what();
            }
            // Unlike a bad input, a full disk ends the command.
            if (!bytes.empty()) write_durably(file, bytes);
            return fs::exists(file) ? path_text(file.lexically_relative(run_.folder)) : "";
        };

        // What the file holds may be another part than the one that this row is of.
        const bool is_current = is_newer(picture, run_.file) && is_newer(picture, source);
        const bool was_rewritten = !source.empty() && row.version.stamp != 0 && row.version.differs_from(source);
        if (was_rewritten) source.clear();

        // An earlier copy is all that there is on a PC that lacks the inputs.
        pictures.copy = make(picture, source.empty() || is_current, [&] {
            const Picture decoded = decode_frame(source, row.frame, run_.decoding);
            return to_jpeg(shrink(decoded.frame()));
        });
        if (!row.ran()) return "";
        if (source.empty() && pictures.copy.empty())
            problem = row.file + (was_rewritten || row.later_rows > 0
                                      ? " was written again after it ran"
                                      : " is not there. If the inputs have moved, give --images DIR");
        pictures.layer = make(layer, is_newer(layer, run_.file), [&] { return to_png(result_layer(run_, row)); });
        if (page_.truth_layer && page_.truth[index].defective) {
            pictures.truth_layer = make(run_.output(page_.name) / "truth" / layer.filename(), false,
                                        [&] { return to_png(page_.truth_layer(index)); });
        }
        return problem;
    }

    std::string link(const fs::path& source, bool pngs_are_deep) const {
        const std::string ending = lower_case(path_text(source.extension()));
        const bool jpeg = ending == ".jpg" || ending == ".jpeg";
        // A browser always obeys EXIF.
        const bool shows = ending == ".bmp" || (ending == ".png" && !pngs_are_deep) ||
                           (jpeg && (run_.decoding & SCONCE_DECODE_IGNORE_ORIENTATION) == 0);
        return shows ? path_text(fs::absolute(source).lexically_normal().lexically_relative(folder_)) : "";
    }

private:
    const GalleryPage& page_;
    const RunResults& run_;
    fs::path folder_ = fs::canonical(run_.folder / ".");
};

}  // namespace

std::vector<RowPictures> gather_pictures(GalleryPage& page, const std::vector<std::size_t>& order,
                                         const PageFlags& flags) {
    const RunResults& run = page.run;
    std::error_code ignored;
    if (!flags.images.empty() && !fs::is_directory(to_path(flags.images), ignored))
        throw std::runtime_error("--images is " + flags.images + ", which is not a folder");
    std::vector<fs::path> sources;
    sources.reserve(run.rows.size());
    for (const Row& row : run.rows) sources.push_back(row.later_rows > 0 ? fs::path() : run.locate(row, flags.images));

    const PictureCopier gatherer(page);
    std::vector<RowPictures> pictures(run.rows.size());
    std::vector<std::size_t> rows = rows_to_copy(order, flags.pictures);
    std::ranges::sort(rows);  // the frames of one file then follow each other
    std::vector<std::string> problems(rows.size());
    for_each_index(rows.size(),
                   [&](std::size_t i) { problems[i] = gatherer.copy(rows[i], sources[rows[i]], pictures[rows[i]]); });
    std::erase(problems, "");
    if (!problems.empty()) {
        page.notes.push_back("The page lacks pictures of " + counted(problems.size(), "image") +
                             ". The first: " + problems[0]);
        tell("warning: " + page.notes.back());
    }

    // A sample stands for the rest, since opening every file takes minutes on a network drive.
    const bool deep =
        std::ranges::any_of(rows_to_copy(order, 200), [&](std::size_t i) { return is_deep_png(sources[i]); });
    for (std::size_t i = 0; i < pictures.size(); ++i) pictures[i].original = gatherer.link(sources[i], deep);
    return pictures;
}

}  // namespace sconce::cli
