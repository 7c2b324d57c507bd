// Tells what a file is before LibTorch sees it, whose own errors name neither the cause nor the way out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/zip.hpp"

namespace sconce {

class Archive {
public:
    /// Fails unless `bytes` are a whole and undamaged TorchScript archive. They must outlive it.
    Archive(std::string_view bytes, std::string name);

    /// Fails if it is larger than `limit`.
    std::optional<std::string> extra_file(const std::string& name, std::uint64_t limit) const;

    /// All of its TorchScript source, end to end.
    std::string code() const;

private:
    std::string name_;
    std::vector<ZipRecord> records_;
};

}  // namespace sconce
