#pragma once

#include <algorithm>
#include <string>

namespace sconce::cli {

/// First in, first out. Each path is kept as what sets it apart from the one before, so a sorted folder takes a few
/// bytes for each file.
class PathQueue {
public:
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

    void push(const std::string& path) {
        const auto same = std::mismatch(path.begin(), path.end(), pushed_.begin(), pushed_.end()).first - path.begin();
        const std::ptrdiff_t shared = std::min<std::ptrdiff_t>(same, 255);
        bytes_.append(1, static_cast<char>(shared)).append(path.begin() + shared, path.end()).push_back('\0');
        pushed_ = path;
        ++size_;
    }

    std::string pop() {
        const std::string_view rest = &bytes_[next_ + 1];
        popped_.resize(static_cast<unsigned char>(bytes_[next_]));
        popped_ += rest;
        next_ += rest.size() + 2;
        --size_;
        return popped_;
    }

private:
    std::string bytes_;  ///< For each path: how many bytes it shares, the rest, and a NUL.
    std::string pushed_, popped_;
    std::size_t size_ = 0, next_ = 0;
};

}  // namespace sconce::cli
