// Finding the file that belongs to an image by their names: its mask, its labels or its reference.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "files/frames.hpp"

namespace sconce::cli {

/// How such a file's name follows from its image's, both in lower case and without their extensions.
struct NamePattern {
    std::string image_start, image_end, start, end;

    /// Reads "*_test=*_manual1", or only "*_mask". Empty for an empty text. `flag` is for the error.
    static std::optional<NamePattern> parse(const std::string& flag, const std::string& text);

    std::optional<std::string> name_for(const std::string& image) const;
};

/// Without its folder and its extension. A DICOM file's name may end in ".123", which is none.
std::string stem_of(const std::string& path);

struct ImageName {
    std::string name;  ///< The file's path from the folder of images.
    FrameIndex frame;
};

struct NamePair {
    std::size_t index;  ///< Among the files.
    bool is_for_frame;  ///< It is named after one frame, and not after the image's whole file.
};

class NameIndex {
public:
    /// `files` are paths with forward slashes. Without a pattern, a name is its image's, or that and a usual ending.
    NameIndex(std::vector<std::string> files, std::optional<NamePattern> pattern, std::vector<std::string> endings);

    /// Tries these in turn, until some image has a file: the image's own path; no folder; the folder of images by its
    /// name, as val/ among all splits; and with `anywhere`, any folder. Then it looks for a pattern that the two sets
    /// of names follow. Throws where two files fit equally. `root` is the folder of images.
    std::vector<std::optional<NamePair>> pair(const std::vector<ImageName>& images, const std::string& root,
                                              bool anywhere);

    const std::vector<std::string>& files() const { return files_; }
    bool has_inferred_pattern() const { return is_inferred_; }

private:
    /// A null `folder` is any.
    std::optional<NamePair> find(const ImageName& image, const std::string* folder, const std::string& root) const;
    std::optional<NamePattern> infer(const std::vector<ImageName>& images) const;

    std::vector<std::string> files_;
    std::optional<NamePattern> pattern_;
    std::vector<std::string> endings_;
    bool is_inferred_ = false;

    /// By stem, and by folder and stem after a slash, in lower case.
    std::unordered_map<std::string, std::vector<std::size_t>> by_name_;
};

}  // namespace sconce::cli
