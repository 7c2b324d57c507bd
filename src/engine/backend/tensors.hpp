// Copying and converting tensors on the device of Stream::current(), with no library behind it.
#pragma once

#include <string>
#include <vector>

#include "backend/network.hpp"

namespace sconce {

/// Dense, from the device's pool, and not yet filled.
Tensor allocate_tensor(Type type, const Shape& shape, const std::string& name = "");

/// The two have one shape, and any types and strides. Whole numbers are rounded to the nearest that the type holds.
void copy_tensor(const Tensor& target, const Tensor& source);

/// The tensor itself if it is dense and of that type, and otherwise a copy that is.
Tensor to_dense(const Tensor& tensor, Type type);

/// A network's output as `form` wants it.
Tensor in_form(const Tensor& output, OutputForm form);

/// Dense copies on the host, for checks. It waits for the stream.
std::vector<std::vector<float>> read_values(const Tensors& tensors);

}  // namespace sconce
