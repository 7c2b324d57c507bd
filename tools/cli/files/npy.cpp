#include "files/npy.hpp"

#include <cstring>
#include <map>

#include "files/paths.hpp"
#include "files/reading.hpp"
#include "files/writing.hpp"

namespace sconce::cli {

void write_npy(const std::filesystem::path& path, const sconce_tensor& tensor) {
    static const std::map<std::int32_t, std::string> codes{
        {SCONCE_TYPE_FLOAT32, "<f4"}, {SCONCE_TYPE_FLOAT16, "<f2"}, {SCONCE_TYPE_FLOAT64, "<f8"},
        {SCONCE_TYPE_UINT8, "|u1"},   {SCONCE_TYPE_INT8, "|i1"},    {SCONCE_TYPE_INT16, "<i2"},
        {SCONCE_TYPE_INT32, "<i4"},   {SCONCE_TYPE_INT64, "<i8"},   {SCONCE_TYPE_BOOL, "|b1"}};
    std::string header = "{'descr': '" + codes.at(tensor.type) + "', 'fortran_order': False, 'shape': (";
    for (std::uint32_t i = 0; i < tensor.rank; ++i) header += std::to_string(tensor.shape[i]) + ", ";
    header += ")}";
    // With the ten bytes before it and its newline, the header fills a multiple of 64 bytes.
    header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');

    os::AtomicFile file(path);
    file.write(std::string_view("\x93NUMPY\x01\x00", 8));
    file.write(std::string{static_cast<char>(header.size() & 255), static_cast<char>(header.size() >> 8)} + header);
    file.write(std::span(static_cast<const std::byte*>(tensor.data), static_cast<std::size_t>(tensor.size)));
    file.commit();
}

NpyArray read_npy(const std::filesystem::path& file) {
    const std::string bytes = read_file(file);
    const std::string_view header = std::string_view(bytes).substr(0, bytes.find('\n', 10));
    const std::size_t shape_at = header.find('(', 10);
    NpyArray tensor;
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
    if (!known) throw std::runtime_error(path_text(file) + " is not a tensor from sconce run");
    tensor.shape = header.substr(shape_at, header.find(')', shape_at) + 1 - shape_at);
    return tensor;
}

}  // namespace sconce::cli
