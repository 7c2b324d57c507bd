#include "backend/zip.hpp"

#include <zlib.h>

#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace sconce {
namespace {

/// The records of a ZIP file, as its central directory lists them. Throws std::out_of_range if it is malformed.
class Zip {
public:
    explicit Zip(std::string_view bytes) : bytes_(bytes) {}

    std::vector<ZipRecord> records() const {
        const std::size_t end = bytes_.rfind("PK\x05\x06");
        if (end == std::string_view::npos) throw std::out_of_range("no directory");
        std::uint64_t count = number(end + 10, 2);
        std::uint64_t at = number(end + 16, 4);
        if (end >= 20 && part(end - 20, 4) == "PK\x06\x07") {
            const std::uint64_t end64 = number(end - 12, 8);
            count = number(end64 + 32, 8);
            at = number(end64 + 48, 8);
        }
        std::vector<ZipRecord> found;
        for (; count > 0; --count) {
            if (part(at, 4) != "PK\x01\x02") throw std::out_of_range("no entry");
            found.push_back(record(at));
            at += 46 + number(at + 28, 2) + number(at + 30, 2) + number(at + 32, 2);
        }
        return found;
    }

private:
    std::string_view part(std::uint64_t at, std::uint64_t size) const {
        if (at > bytes_.size() || size > bytes_.size() - at) throw std::out_of_range("past the end");
        return bytes_.substr(at, size);
    }

    std::uint64_t number(std::uint64_t at, std::size_t size) const {
        std::uint64_t value = 0;
        std::memcpy(&value, part(at, size).data(), size);
        return value;
    }

    ZipRecord record(std::uint64_t entry) const {
        const std::string_view name = part(entry + 46, number(entry + 28, 2));
        // Fields too large for 32 bits follow in the ZIP64 extra field, in the order in which they are read here.
        std::uint64_t extra = entry + 46 + name.size();
        auto next = [&, wide = std::uint64_t{0}](std::uint64_t at) mutable {
            if (number(at, 4) != UINT32_MAX) return number(at, 4);
            while (number(extra, 2) != 1) extra += 4 + number(extra + 2, 2);
            return number(extra + 4 + 8 * wide++, 8);
        };
        const std::uint64_t whole = next(entry + 24);
        const std::uint64_t size = next(entry + 20);
        const std::uint64_t header = next(entry + 42);
        return {name, part(header + 30 + number(header + 26, 2) + number(header + 28, 2), size), whole,
                number(entry + 10, 2) != 0, static_cast<std::uint32_t>(number(entry + 16, 4))};
    }

    std::string_view bytes_;
};

}  // namespace

std::optional<std::vector<ZipRecord>> zip_records(std::string_view bytes) {
    try {
        return Zip(bytes).records();
    } catch (const std::out_of_range&) {
        return std::nullopt;
    }
}

bool unpack(const ZipRecord& record, const std::function<void(std::string_view)>& take) {
    const auto* data = reinterpret_cast<const Bytef*>(record.stored.data());
    if (!record.deflated) {
        take(record.stored);
        return record.stored.size() == record.size && crc32_z(0, data, record.stored.size()) == record.crc;
    }
    z_stream stream{};
    stream.next_in = const_cast<Bytef*>(data);
    stream.avail_in = static_cast<uInt>(record.stored.size());
    std::vector<Bytef> chunk(1 << 16);
    uLong crc = 0;
    std::uint64_t size = 0;
    int status = inflateInit2(&stream, -MAX_WBITS);
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ended(&stream, inflateEnd);
    while (status == Z_OK && size <= record.size) {
        stream.next_out = chunk.data();
        stream.avail_out = static_cast<uInt>(chunk.size());
        status = inflate(&stream, Z_NO_FLUSH);
        const std::size_t count = chunk.size() - stream.avail_out;
        crc = crc32_z(crc, chunk.data(), count);
        size += count;
        take({reinterpret_cast<const char*>(chunk.data()), count});
    }
    return status == Z_STREAM_END && size == record.size && crc == record.crc;
}

void check_records(const std::vector<ZipRecord>& records, const std::string& name) {
    std::uint64_t room = max_model_bytes;
    for (const ZipRecord& record : records) {
        if (record.size > room)
            fail(SCONCE_ERROR_MODEL, name, " would unpack to more than the limit of ", size_text(max_model_bytes));
        room -= record.size;
    }
    // Damaged weights would give wrong answers, and damaged code can crash.
    for (const ZipRecord& record : records) {
        if (!unpack(record, [](std::string_view /*piece*/) {}))
            fail(SCONCE_ERROR_MODEL, name, " is damaged: its part ", record.name, " fails its checksum. Copy it again");
    }
}

std::string read_record(const ZipRecord& record, std::uint64_t limit, const std::string& name) {
    if (record.size > limit) {
        fail(SCONCE_ERROR_MODEL, name, " has a part, ", record.name.substr(record.name.find('/') + 1), ", of ",
             size_text(record.size), ", above the limit of ", size_text(limit));
    }
    std::string content;
    unpack(record, [&](std::string_view piece) { content += piece; });
    return content;
}

}  // namespace sconce
