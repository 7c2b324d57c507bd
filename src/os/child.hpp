// A child process and its parent, joined by a stream that no one else can reach.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "os/mapping.hpp"

namespace sconce::os {

/// The longest that a write waits for the child to take some bytes.
constexpr int write_timeout_ms = 10000;

/// One thread may read while one other writes. Nothing here raises a signal.
class Child {
public:
    struct ExitStatus {
        bool killed = false;  ///< From outside, and not by a fault or an exit of its own.
        std::string how;      ///< Such as "signal 11 (SIGSEGV)".
    };

    virtual ~Child() = default;
    virtual std::uint32_t id() const = 0;

    /// Waits for some bytes. Zero once the child has closed its end.
    virtual std::size_t read(char* target, std::size_t capacity) = 0;

    /// Readies a mapping to go along with a write, and returns the number that Parent::map takes.
    virtual std::uint64_t grant(const Mapping& mapping) = 0;

    /// False if the child has taken no bytes in time. What is written to one that has ended is lost without a word.
    virtual bool write(std::string_view bytes, std::optional<std::uint64_t> granted) = 0;

    /// Any thread may call it at any time. It also ends a read or a write that waits.
    virtual void kill() = 0;

    /// Call it once, after kill(). On return the child touches no shared memory.
    virtual ExitStatus wait() = 0;
};

/// The child ends with this process. On Linux it also ends with the calling thread.
std::unique_ptr<Child> start_child(const std::filesystem::path& program);

class Parent {
public:
    virtual ~Parent() = default;
    virtual std::size_t read(char* target, std::size_t capacity) = 0;
    virtual bool write(std::string_view bytes) = 0;

    /// Call it on the reading thread, once for each grant and in their order.
    virtual std::shared_ptr<std::byte> map(std::uint64_t granted, std::uint64_t offset, std::uint64_t size) = 0;
};

/// For the child, with its one argument. Null if start_child did not start this process.
std::unique_ptr<Parent> join_parent(std::string_view argument);

}  // namespace sconce::os
