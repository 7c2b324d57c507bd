#pragma once

#include <map>
#include <string>
#include <vector>

namespace sconce::cli {

/// The images that a list names, one to a line: by their paths as YOLO's lists do, or by their names as VOC's do.
class SplitList {
public:
    explicit SplitList(const std::string& file);

    /// Notes the entries that it fits.
    bool contains(const std::string& path);

    /// Throws if an entry has fitted no image.
    void check_all_found() const;

private:
    struct SplitLine {
        std::string text, folder;
        bool was_found = false;
    };

    std::string file_;
    std::multimap<std::string, SplitLine> lines_;  ///< By the name without its folder, in lower case.
};

}  // namespace sconce::cli
