#include "protocol/wire.hpp"

#include <gtest/gtest.h>

#include "protocol/messages.hpp"

namespace sconce {
namespace {

using namespace std::string_literals;

TEST(Wire, FieldsAreLittleEndianWithoutPadding) {
    EXPECT_EQ(wire::pack(true, std::uint32_t{0x01020304}, "hi"s, std::optional<std::int16_t>(-2)),
              "\1\4\3\2\1\2\0\0\0\0\0\0\0hi\1\xFE\xFF"s);
}

TEST(Wire, AMessageReadsBackWholeAndIsRefusedIfCutAnywhere) {
    message::Finished sent{{}, 7, SCONCE_OK, "", {ResultBlock{}}};
    sent.results[0].regions = {{{.id = 2, .label = "pit", .area = 9}}};
    const std::string bytes = wire::pack(sent);
    const auto read = wire::Reader(bytes).read<message::Finished>();
    EXPECT_EQ(read.results.at(0).regions.value().at(0).label, "pit");
    EXPECT_FALSE(read.results[0].classes);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
        EXPECT_THROW(wire::Reader({bytes.data(), size}).read<message::Finished>(), Error);
    }
}

TEST(Wire, AHugeLengthIsRefusedBeforeAnythingIsAllocated) {
    const std::string bytes(16, '\xFF');
    EXPECT_THROW(wire::Reader(bytes).read<std::string>(), Error);
    EXPECT_THROW(wire::Reader(bytes).read<std::vector<Item>>(), Error);
}

}  // namespace
}  // namespace sconce
