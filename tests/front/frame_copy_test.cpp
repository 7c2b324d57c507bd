#include "session/frame_copy.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace sconce {
namespace {

constexpr std::uint32_t width = 4096, height = 1000;

/// Each row is filled with its own number, and the top row comes last in memory.
struct UpwardFrame {
    UpwardFrame() {
        for (std::size_t y = 0; y < height; ++y)
            std::fill_n(pixels.data() + (height - 1 - y) * width, width, static_cast<std::uint8_t>(y % 251 + 1));
    }

    std::vector<std::uint8_t> pixels = std::vector<std::uint8_t>(std::size_t{width} * height);
    Frame frame =
        check_frame({0, SCONCE_PIXEL_MONO8, width, height, {{pixels.data(), pixels.size(), -std::int64_t{width}}}});
};

TEST(FrameCopy, CopiesOnlyTheRowsThatAreReadAndFlagsEachChunk) {
    const UpwardFrame source;
    std::vector<std::uint32_t> rows;
    for (std::uint32_t y = 0; y < height; y += 3) rows.push_back(y);
    for (const bool with_helpers : {false, true}) {
        Operation operation;
        FrameCopy copy(source.frame, operation, std::make_shared<std::vector<std::uint32_t>>(rows), with_helpers);
        const FrameBlock block = copy.block(true);
        const std::span<std::byte> flags = operation.slice_of(block.staging.flags).bytes();
        EXPECT_EQ(std::ranges::count(flags, std::byte{1}), 0);
        copy.run();
        EXPECT_EQ(std::ranges::count(flags, std::byte{1}), StagingBlock::chunks);
        const std::span<std::byte> staged = operation.slice_of(block.planes.at(0).pixels).bytes();
        for (std::size_t y = 0; y < height; ++y) {
            const auto level = static_cast<std::byte>(y % 3 == 0 ? y % 251 + 1 : 0);
            ASSERT_EQ(std::ranges::count(staged.subspan(y * width, width), level), width) << y;
        }
    }
}

TEST(RowsRead, RowsOutsideTheFrameOrOutOfOrderAreRefused) {
    RowsRead known;
    const RowsRead::Kind kind = RowsRead::kind_of(UpwardFrame().frame);
    EXPECT_THROW(known.note(kind, {0, height}), Error);
    EXPECT_THROW(known.note(kind, {5, 5}), Error);
    EXPECT_EQ(known.find(kind), nullptr);
    known.note(kind, {0, height - 1});
    EXPECT_EQ(known.find(kind)->size(), 2U);
}

}  // namespace
}  // namespace sconce
