// A learned model: a ZIP archive with a backbone in any other format, and a memory bank. docs/learn.md has its layout.
#pragma once

#include <map>

#include "backend/backend.hpp"
#include "patchcore/network.hpp"

namespace sconce {

std::unique_ptr<ModelFile> open_patchcore(const ModelSource& source);

struct PatchCoreContents {
    std::string backbone_name;
    std::string_view backbone;
    int channels = 0;
    std::vector<float> bank;
    patchcore::HeatScale heat;
    std::map<std::string, std::string> attachments;
};

/// The file's bytes, which are the same for the same contents.
std::string pack_patchcore(const PatchCoreContents& contents);

}  // namespace sconce
