#include "npy.hpp"

#include <map>

#include "files.hpp"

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

    WholeFile file(path);
    file.write({"\x93NUMPY\x01\x00", 8});
    file.write(std::string{static_cast<char>(header.size() & 255), static_cast<char>(header.size() >> 8)} + header);
    file.write({static_cast<const char*>(tensor.data), static_cast<std::size_t>(tensor.size)});
    file.commit();
}

}  // namespace sconce::cli
