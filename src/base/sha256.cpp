#include "base/sha256.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/error.hpp"

#ifdef _WIN32
#include <windows.h>
// After windows.h.
#include <bcrypt.h>
#else
// Unlike the EVP functions, these allocate nothing, read no configuration and leave no handler for the host's exit.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#endif

namespace sconce {
namespace {

using Digest = std::array<unsigned char, 32>;

#ifdef _WIN32
void check(NTSTATUS status) {
    if (status < 0) fail(SCONCE_ERROR_INTERNAL, "Windows cannot compute SHA-256: status ", status);
}

std::shared_ptr<void> start() {
    static const BCRYPT_ALG_HANDLE algorithm = [] {
        BCRYPT_ALG_HANDLE opened = nullptr;
        check(BCryptOpenAlgorithmProvider(&opened, BCRYPT_SHA256_ALGORITHM, nullptr, 0));
        return opened;
    }();
    BCRYPT_HASH_HANDLE hash = nullptr;
    check(BCryptCreateHash(algorithm, &hash, nullptr, 0, nullptr, 0, 0));
    return {hash, [](BCRYPT_HASH_HANDLE used) { BCryptDestroyHash(used); }};
}

void update(void* hash, std::span<const std::byte> bytes) {
    auto* data = reinterpret_cast<PUCHAR>(const_cast<std::byte*>(bytes.data()));
    check(BCryptHashData(hash, data, static_cast<ULONG>(bytes.size()), 0));
}

void finish(void* hash, Digest& digest) { check(BCryptFinishHash(hash, digest.data(), sizeof digest, 0)); }
#else
std::shared_ptr<void> start() {
    auto hash = std::make_shared<SHA256_CTX>();
    SHA256_Init(hash.get());
    return hash;
}

void update(void* hash, std::span<const std::byte> bytes) {
    SHA256_Update(static_cast<SHA256_CTX*>(hash), bytes.data(), bytes.size());
}

void finish(void* hash, Digest& digest) { SHA256_Final(digest.data(), static_cast<SHA256_CTX*>(hash)); }
#endif

}  // namespace

Sha256::Sha256() : state_(start()) {}

void Sha256::add(std::span<const std::byte> bytes) {
    constexpr std::size_t most = 1U << 30;  // Windows counts in 32 bits
    for (std::size_t at = 0; at < bytes.size(); at += most)
        update(state_.get(), bytes.subspan(at, std::min<std::size_t>(most, bytes.size() - at)));
}

std::string Sha256::digits() {
    Digest digest{};
    finish(state_.get(), digest);
    std::string text;
    for (const unsigned char byte : digest) text += lower_case(hexadecimal(byte, 2));
    return text;
}

std::string sha256(std::span<const std::byte> bytes) {
    Sha256 hash;
    hash.add(bytes);
    return hash.digits();
}

}  // namespace sconce
