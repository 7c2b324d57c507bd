#include "run/references.hpp"

#include "base/text.hpp"
#include "console/json.hpp"
#include "files/file_version.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "inputs/image_files.hpp"

namespace sconce::cli {

References::References(const RunFlags& flags)
    : flags_(flags),
      is_fixed_(!fs::is_directory(to_path(flags.reference))),
      files_(flags.reference, NamePattern::parse("--reference-names", flags.reference_names),
             {"_temp", "_template", "_ref", "_reference", "_golden"}, flags.inputs),
      fixed_digest_(digest_of_file(to_path(flags.reference))) {
    if (is_fixed_ && fixed_digest_ == 0)
        throw std::runtime_error("--reference is " + flags.reference +
                                 ", which is neither a folder nor a file that can be read");
}

void References::pair(const std::vector<ImageName>& images, const std::string& root) {
    root_ = root;
    if (is_fixed_ || images.empty()) return;
    index_ = files_.index(is_an_image);
    const std::vector<std::optional<NamePair>> pairs = index_->pair(images, root, false);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        if (pairs[i]) paired_[images[i].name] = index_->files()[pairs[i]->index];
    }
    if (paired_.empty()) {
        throw std::runtime_error(flags_.reference + " has no reference that is named as an image is, such as " +
                                 images[0].name +
                                 ". Say how they are named, as in --reference-names \"*_test=*_temp\"");
    }
}

std::string References::file_for(const ImageName& image) {
    if (is_fixed_) return flags_.reference;
    const std::lock_guard lock(mutex_);
    std::string name = paired_.contains(image.name) ? paired_.at(image.name) : "";
    // In a watched folder, a reference may have come since the last look.
    for (const bool lists_again : {false, true}) {
        if (!flags_.watch || !name.empty()) break;
        if (lists_again || !index_) index_ = files_.index(is_an_image);
        if (const std::optional<NamePair> found = index_->pair({{image.name}}, root_, false)[0])
            name = index_->files()[found->index];
    }
    return name.empty() ? "" : path_text(to_path(flags_.reference) / to_path(name));
}

Json References::identity() const { return is_fixed_ ? hexadecimal(fixed_digest_) : "one for each image"; }

bool References::is_current(const Json& row) {
    if (is_fixed_) return true;
    const std::string file = file_for({without_copy_mark(name_of_file(row), row.at("file"))});
    return file.empty() || member(row, "reference_digest") == hexadecimal(digest_of_file(to_path(file)));
}

std::shared_ptr<const Picture> References::load(const ImageName& image, std::uint32_t decoding, Json& row) {
    const std::string file = file_for(image);
    if (file.empty()) throw Exception(SCONCE_ERROR_FRAME, ("it has no reference in " + flags_.reference).c_str());
    row["reference"] = file;
    try {
        if (is_fixed_ && image.frame.count == 1) {
            const std::lock_guard lock(mutex_);
            if (!fixed_) fixed_ = std::make_shared<Picture>(file, decoding);
            return fixed_;
        }
        if (!is_fixed_ && image.frame.index == 0 && !flags_.out.empty())
            row["reference_digest"] = hexadecimal(digest_of_file(to_path(file)));
        return std::make_shared<Picture>(decode_frame(to_path(file), image.frame, decoding));
    } catch (const Exception& error) {
        throw Exception(error.status(), cat("its reference does not decode: ", error.what()).c_str());
    }
}

}  // namespace sconce::cli
