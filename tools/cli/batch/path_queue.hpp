#pragma once

#include <algorithm>
#include <deque>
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
        bytes_.push_back(static_cast<char>(shared));
        bytes_.insert(bytes_.end(), path.begin() + shared, path.end());
        bytes_.push_back('\0');
        pushed_ = path;
        ++size_;
    }

    std::string pop() {
        const auto end = std::find(bytes_.begin() + 1, bytes_.end(), '\0');
        popped_.resize(static_cast<unsigned char>(bytes_.front()));
        popped_.append(bytes_.begin() + 1, end);
        bytes_.erase(bytes_.begin(), end + 1);
        --size_;
        return popped_;
    }

private:
    std::deque<char> bytes_;
    std::string pushed_, popped_;
    std::size_t size_ = 0;
};

}  // namespace sconce::cli
