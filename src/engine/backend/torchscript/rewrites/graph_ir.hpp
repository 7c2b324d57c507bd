// A graph as plain data, in which the rewrites look for their patterns without LibTorch's headers.
#pragma once

#include <deque>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/tensor.hpp"

namespace sconce::rewrites {

struct Step;

struct Operand {
    const Step* producer = nullptr;
    std::vector<const Step*> users;  ///< One for each use. Returning it is a step too.
    bool is_tensor = false, is_none = false, is_constant = false;
    std::vector<double> numbers;   ///< Of a constant number, truth value or list of numbers.
    std::string text;              ///< Of a constant string.
    std::optional<Shape> weights;  ///< Of a constant tensor of the network's precision.
    void* value = nullptr;         ///< LibTorch's.

    std::optional<double> number() const { return numbers.size() == 1 ? std::optional(numbers[0]) : std::nullopt; }
};

struct Step {
    std::string kind;  ///< As in "aten::relu", in place or not.
    bool in_place = false;
    bool has_effects = false;  ///< It may change a tensor, or hold steps that do.
    std::vector<std::pair<std::string, const Operand*>> inputs;
    const Operand* output = nullptr;  ///< Null unless it has just one.
    const Step* next = nullptr;       ///< In its block.
    void* node = nullptr;             ///< LibTorch's.

    bool is(std::initializer_list<std::string_view> kinds) const;
    const Operand* input(std::size_t index) const { return inputs.at(index).second; }

    /// An argument that the operator does not have reads as None.
    const Operand& operator[](std::string_view name) const;

    /// The step that alone uses its output, and does so once. Null if there is none.
    const Step* only_user() const;
};

struct GraphIR {
    std::deque<Step> steps;  ///< In order, those inside branches and loops included.
    std::deque<Operand> operands;
};

using Steps = std::vector<const Step*>;

/// Whether one operator, in the place of the last step, can stand for them all. It can if no other step sees or changes
/// what passes between them, and they change nothing else.
bool can_join(const Steps& steps);

}  // namespace sconce::rewrites
