// The inputs of a run that has an end.
#pragma once

#include <map>

#include "inputs/feed.hpp"
#include "inputs/input_manifest.hpp"
#include "inputs/path_queue.hpp"

namespace sconce::cli {

struct InputList {
    PathQueue paths;
    std::map<std::string, std::string> problems;  ///< Of the folders among the paths, which could not be listed.
    CommonRoot root;
    std::size_t passed_over = 0;
};

/// Files as they are given, and the images that each folder or wildcard leads to. Throws if there are none.
InputList find_inputs(const InputFlags& flags);

/// Those that the manifest admits.
class ListedFeed final : public Feed {
public:
    ListedFeed(InputList found, InputManifest& manifest);

    std::optional<InputFile> next() override;
    std::optional<std::size_t> remaining() const override { return paths_.size(); }
    std::size_t passed_over() const override { return passed_over_; }

private:
    std::string root_;
    PathQueue paths_;
    std::map<std::size_t, std::string> other_names_;  ///< By place in the queue: those that may have a ~2.
    std::map<std::string, std::string> problems_;
    std::size_t passed_over_, given_ = 0;
};

}  // namespace sconce::cli
