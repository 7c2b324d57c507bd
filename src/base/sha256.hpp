#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace sconce {

/// The digest of bytes that come in pieces, from the system on Windows and from OpenSSL elsewhere.
class Sha256 {
public:
    Sha256();
    void add(std::span<const std::byte> bytes);

    /// Ends it, and gives 64 lower-case hexadecimal digits.
    std::string digits();

private:
    std::shared_ptr<void> state_;
};

std::string sha256(std::span<const std::byte> bytes);

}  // namespace sconce
