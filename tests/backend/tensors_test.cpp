#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include "backend/tensors.hpp"
#include "memory/devices.hpp"

namespace sconce {
namespace {

using testing::ElementsAre;

class TensorCopies : public testing::Test {
protected:
    template <class T>
    static Tensor tensor_of(Type type, const Shape& shape, const std::vector<T>& values) {
        Tensor tensor = allocate_tensor(type, shape);
        std::memcpy(tensor.data.get(), values.data(), values.size() * sizeof(T));
        return tensor;
    }

    std::unique_ptr<Stream> stream = cpu_device().make_stream(Priority::normal);
};

TEST_F(TensorCopies, WholeNumbersAreRoundedToEvenAndHeldInRange) {
    const Tensor floats = tensor_of<float>(Type::float32, {7}, {-300, -1.5F, 0.5F, 1.5F, 127.6F, 1e20F, NAN});
    EXPECT_THAT(read_values({to_dense(floats, Type::uint8)})[0], ElementsAre(0, 0, 0, 2, 128, 255, 0));
    EXPECT_THAT(read_values({to_dense(floats.narrow(0, 0, 6), Type::int8)})[0], ElementsAre(-128, -2, 0, 2, 127, 127));
}

TEST_F(TensorCopies, AViewIsReadInItsOwnOrder) {
    Tensor view = tensor_of<std::int16_t>(Type::int16, {2, 3, 2}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
    view.shape = {2, 2, 3};
    view.strides = {6, 1, 2};
    const Tensor decodable = in_form(view.narrow(2, 1, 2), OutputForm::decodable);
    EXPECT_EQ(decodable.type, Type::int64);
    EXPECT_THAT(read_values({decodable})[0], ElementsAre(2, 4, 3, 5, 8, 10, 9, 11));
}

TEST_F(TensorCopies, ADenseTensorIsNotCopied) {
    const Tensor dense = allocate_tensor(Type::float32, {2, 3}).with_axis(0);
    EXPECT_EQ(in_form(dense, OutputForm::dense).data, dense.data);
}

}  // namespace
}  // namespace sconce
