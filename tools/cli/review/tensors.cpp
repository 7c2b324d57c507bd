#include "tensors.hpp"

#include <cstdint>
#include <cstring>

#include "../console_text.hpp"
#include "files.hpp"

namespace sconce::cli::review {

Tensor read_tensor(const std::filesystem::path& file) {
    const std::string bytes = read_file(file);
    const std::string_view header = std::string_view(bytes).substr(0, bytes.find('\n', 10));
    const std::size_t shape_at = header.find('(', 10);
    Tensor tensor;
    const auto read = [&]<class T>(const char* code, T value) {
        if (header.find(code) == std::string::npos) return false;
        tensor.is_floating = std::is_floating_point_v<T>;
        tensor.values.reserve(bytes.size() / sizeof(T));
        for (std::size_t at = header.size() + 1; at + sizeof(T) <= bytes.size(); at += sizeof(T)) {
            std::memcpy(&value, &bytes[at], sizeof(T));
            tensor.values.push_back(static_cast<double>(value));
        }
        return true;
    };
    const bool known = bytes.starts_with("\x93NUMPY\x01") && shape_at != std::string::npos &&
                       (read("<f4", 0.0F) || read("<f8", 0.0) || read("|u1", std::uint8_t{}) ||
                        read("|b1", std::uint8_t{}) || read("|i1", std::int8_t{}) || read("<i2", std::int16_t{}) ||
                        read("<i4", std::int32_t{}) || read("<i8", std::int64_t{}));
    if (!known) throw std::runtime_error(to_utf8(file) + " is not a tensor from sconce run");
    tensor.shape = header.substr(shape_at, header.find(')', shape_at) + 1 - shape_at);
    return tensor;
}

}  // namespace sconce::cli::review
