#include <gmock/gmock.h>

#include "base/error.hpp"
#include "execute/device_claim.hpp"

namespace sconce {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const CudaSupport working{true, "13.0", {{"RTX A2000", 86, 0}}, ""};
const CudaSupport old_driver{true, "13.0", {}, "the driver supports CUDA 12.2"};
const CudaSupport not_built{false, "", {}, "CPU-only"};

TEST(DeviceChoice, AutoTakesACardThatWorks) {
    EXPECT_EQ(choose_device(Settings::any_device, "", working, true).index, 0);
}

TEST(DeviceChoice, AutoTakesTheCpuOnlyWithAReason) {
    const auto on_cpu = [](const char* words) { return testing::FieldsAre(Settings::cpu, HasSubstr(words)); };
    EXPECT_THAT(choose_device(Settings::any_device, "", old_driver, false), on_cpu("GPU"));
    EXPECT_THAT(choose_device(Settings::any_device, "", not_built, true), on_cpu("CPU-only"));
    EXPECT_THAT(choose_device(Settings::any_device, "it is quantised", working, true), on_cpu("quantised"));
}

TEST(DeviceChoice, ACardThatDoesNotWorkIsAnErrorAndNotASlowLine) {
#ifdef _WIN32
    _putenv("CUDA_VISIBLE_DEVICES=");
#else
    unsetenv("CUDA_VISIBLE_DEVICES");
#endif
    EXPECT_THAT([] { choose_device(Settings::any_device, "", old_driver, true); },
                ThrowsMessage<Error>(HasSubstr("12.2")));
    EXPECT_EQ(choose_device(Settings::cpu, "", old_driver, true).index, Settings::cpu);
}

TEST(DeviceChoice, ACpuOnlyModelIsKeptOffACard) {
    EXPECT_THAT([] { choose_device(0, "it is quantised", working, true); },
                ThrowsMessage<Error>(HasSubstr("device=cpu")));
}

}  // namespace
}  // namespace sconce
