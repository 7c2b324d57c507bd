// The good images that a network compares its frames with.
#pragma once

#include <mutex>

#include "console/json.hpp"
#include "inputs/companion_files.hpp"
#include "run/run.hpp"

namespace sconce::cli {

class References {
public:
    explicit References(const RunFlags& flags);

    bool contains(const std::string& file) const { return files_.contains(file); }

    /// Settles how the references are named, from all the inputs. Throws if none of them has one.
    void pair(const std::vector<ImageName>& images, const std::string& root);

    /// Empty if it has none.
    std::string file_for(const ImageName& image);

    /// For the run's record: the digest of a fixed reference. The rows hold those of the others.
    Json identity() const;

    /// Whether a row's reference is still the one that it would get, with the same content.
    bool is_current(const Json& row);

    /// Notes the reference in the row. Throws an Exception if there is none, or if it does not decode.
    std::shared_ptr<const Picture> load(const ImageName& image, std::uint32_t decoding, Json& row);

private:
    const RunFlags& flags_;
    const bool is_fixed_;
    const CompanionFiles files_;
    const std::uint64_t fixed_digest_;
    std::string root_;

    std::mutex mutex_;
    std::optional<NameIndex> index_;
    std::unordered_map<std::string, std::string> paired_;  ///< By the images' names.
    std::shared_ptr<const Picture> fixed_;
};

}  // namespace sconce::cli
