// Where Sconce's types and errors meet LibTorch's.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include "libtorch/start.hpp"

namespace sconce {

/// Readies the calling thread for LibTorch, which then runs that thread's parallel loops too. The first call also sets
/// LibTorch's process-wide switches, and its `log` gets LibTorch's warnings.
void enter_libtorch(Log log = nullptr);

/// What a TorchScript network and a compiled one share.
class TorchNetwork : public Network {
public:
    std::string engine() const override { return "libtorch"; }
    std::vector<OperatorTime> profile(Stream& stream, const std::function<void()>& work) const override;
};

/// How many of LibTorch's allocations have failed: on the CPU, the calling thread's. Compiled code turns every
/// exception into one code, so a pool's refusal has to be seen at the pool.
std::int64_t refused_allocations(const Device& device);

/// Loads libtorch itself. Operator libraries and compiled packages link to it, and the engine does not.
void load_torch_library();

/// Loads libraries of operators, for good.
void load_operator_libraries(const std::vector<std::string>& libraries);

/// The end of a sentence that starts with the model's name.
std::string missing_operators_text(const std::vector<std::string>& missing);

/// The cudaStream_t of the calling thread's operators on that tensor, or nothing on the CPU.
std::optional<void*> stream_for(const at::Tensor& tensor);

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

/// Sets the engine for quantised operators, which is the whole process's, for as long as the token lives.
/// Fails if another token holds another engine. An empty name is LibTorch's default.
std::shared_ptr<void> claim_quantized_engine(const std::string& name);

}  // namespace sconce
