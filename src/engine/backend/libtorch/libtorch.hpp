// Where Sconce's types and errors meet LibTorch's.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include "backend/network.hpp"

namespace sconce {

c10::Device torch_device(const Device& device);

c10::ScalarType torch_type(Type type);

/// Nothing for a type that a Tensor cannot have.
std::optional<Type> type_of(c10::ScalarType type);

/// A Tensor that shares the memory. Fails for a type that it cannot have.
Tensor share(const at::Tensor& tensor, const std::string& name);

/// The one place where LibTorch borrows memory. The view shares ownership of it, so it cannot dangle.
at::Tensor borrow(const Tensor& tensor, c10::Device device);

/// Tuples, lists, dictionaries and objects become tensors named by their path, such as "1.boxes".
/// Numbers become tensors too. None and strings are left out.
Tensors flatten(const c10::IValue& value, c10::Device device, OutputForm form);

/// The cause of the exception being handled, without LibTorch's tracebacks.
std::string current_cause();

/// Throws the exception being handled as an Error: out of memory if it is that, and otherwise `status`.
[[noreturn]] void rethrow_as(sconce_status status, const std::string& prefix, Device& device);

/// The operators and classes that TorchScript source names, and that nothing has registered.
std::vector<std::string> missing_operators_in(std::string_view code);

/// Sets the engine for quantised operators, which is the whole process's, for as long as the token lives.
/// Fails if another token holds another engine. An empty name is LibTorch's default.
std::shared_ptr<void> claim_quantized_engine(const std::string& name);

std::vector<OperatorTime> profile_operators(Stream& stream, const std::function<void()>& work);

}  // namespace sconce
