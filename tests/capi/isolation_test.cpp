#include <gmock/gmock.h>

#include "transport/supervisor.hpp"

namespace sconce {
namespace {

TEST(Isolation, AForeignLibTorchOrOpenMpIsAClashAndLookalikesAreNot) {
    for (const char* name : {"/opt/a/libtorch_cpu.so.1.13", "/a/libc10.so", "C10.DLL", "torch.dll", "libiomp5.so",
                             "libiomp5md.dll", "libomp-3f1a.so.5", "libomp140.x86_64.dll"}) {
        EXPECT_THAT(clash_among({"", "libc.so.6", name}), testing::EndsWith(name));
    }
    EXPECT_EQ(clash_among({"", "libgomp.so.1", "vcomp140.dll", "libtorchlight.so", "/torch/libz.so", "libompl.so"}),
              "");
}

TEST(Isolation, TheFirstRestartIsAtOnceAndLaterPausesDoubleToTenSeconds) {
    std::vector<Milliseconds::rep> pauses;
    for (const int deaths : {1, 2, 3, 6, 9, 1000000}) pauses.push_back(back_off(deaths).count());
    EXPECT_THAT(pauses, testing::ElementsAre(0, 100, 200, 1600, 10000, 10000));
}

}  // namespace
}  // namespace sconce
