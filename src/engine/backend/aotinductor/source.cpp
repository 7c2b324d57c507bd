#include "aotinductor/source.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"

namespace sconce {
namespace {

using InputAxis = CompiledInput::InputAxis;
using AxisPlace = CompiledInput::AxisPlace;

/// One line of the source, to be matched against patterns in which each % stands for any text.
class SourceLine {
public:
    explicit SourceLine(std::string_view text) : text_(trim(text)) {}

    bool is(std::string_view pattern) {
        parts_.clear();
        std::string_view rest = text_;
        for (bool first = true;; first = false) {
            const std::size_t wild = pattern.find('%');
            const std::string_view literal = pattern.substr(0, wild);
            const std::size_t at =
                first ? (rest.starts_with(literal) ? 0 : std::string_view::npos) : rest.find(literal);
            if (at == std::string_view::npos) return false;
            if (!first) parts_.push_back(rest.substr(0, at));
            if (wild == std::string_view::npos) return true;
            rest.remove_prefix(at + literal.size());
            pattern.remove_prefix(wild + 1);
        }
    }

    std::string_view word(std::size_t part) const { return parts_.at(part); }

    /// Throws std::out_of_range unless it is one from 0 to `most`.
    std::int64_t number(std::size_t part, std::int64_t most = InputAxis().most) const {
        const std::string_view digits = word(part);
        std::int64_t value = -1;
        const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), value).ptr;
        if (end != digits.data() + digits.size() || value < 0 || value > most) throw std::out_of_range("no number");
        return value;
    }

private:
    std::string_view text_;
    std::vector<std::string_view> parts_;
};

class SourceReader {
public:
    CompiledFacts facts;
    std::int64_t declared_inputs = -1;
    std::vector<AxisPlace> symbols;  ///< The axes from which the code reads a size that varies.
    std::vector<std::string_view> weights;

    /// Throws std::out_of_range for a line that is not as expected.
    void read(SourceLine line) {
        if (line.is(": AOTInductorModelBase(%,")) {
            declared_inputs = line.number(0);
        } else if (line.is("constants_info_[%].data_size = %;")) {
            facts.weight_bytes += static_cast<std::uint64_t>(line.number(1));
        } else if (line.is("[[maybe_unused]] auto& % = constants_->at(")) {
            weights.push_back(line.word(0));
        } else if (line.is("int64_t s% = %_size[%];") && input(line.word(1)) < names_.size()) {
            axis(line, 1);
            symbols.push_back(place(line, 1));
        } else if (line.is("AOTI_NOINLINE static void %(")) {
            in_check_ = line.word(0).starts_with("check_input_");
        } else if (in_check_) {
            read_check(line);
        }
    }

private:
    void read_check(SourceLine& line) {
        if (line.is("ConstantHandle % = ConstantHandle(input_handles[")) {
            names_.push_back(line.word(0));
            facts.inputs.emplace_back();
        } else if (line.is("int32_t %_expected_dtype = aoti_torch_dtype_%();")) {
            facts.inputs.at(input(line.word(0))).type = line.word(1);
        } else if (line.is("if (% != %_size[%]) {")) {
            InputAxis& fixed = axis(line, 1);
            fixed.least = fixed.most = line.number(0);
        } else if (line.is("if (% != %_stride[%]) {")) {
            axis(line, 1).stride = line.number(0);
        } else if (line.is("if (%_size[%] < %) {")) {
            axis(line, 0).least = line.number(2);
        } else if (line.is("if (%_size[%] > %) {")) {
            axis(line, 0).most = line.number(2);
        }
    }

    std::size_t input(std::string_view name) const {
        return static_cast<std::size_t>(std::find(names_.begin(), names_.end(), name) - names_.begin());
    }

    /// From the part that names the input, and the next.
    AxisPlace place(const SourceLine& line, std::size_t part) const {
        return {input(line.word(part)), static_cast<std::size_t>(line.number(part + 1, 63))};
    }

    InputAxis& axis(const SourceLine& line, std::size_t part) {
        const AxisPlace at = place(line, part);
        std::vector<InputAxis>& axes = facts.inputs.at(at.input).axes;
        axes.resize(std::max(axes.size(), at.axis + 1));
        return axes[at.axis];
    }

    std::vector<std::string_view> names_;
    bool in_check_ = false;
};

/// A size that varies, and that the code does not read, is another axis's or a formula of it. The source does not say
/// whose, so it must equal every one with the same range. Returns false if there is none.
bool tie_axes(std::vector<CompiledInput>& inputs, const std::vector<AxisPlace>& symbols) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        for (std::size_t a = 0; a < inputs[i].axes.size(); ++a) {
            InputAxis& axis = inputs[i].axes[a];
            const auto is_this = [&](const AxisPlace& place) { return place.input == i && place.axis == a; };
            if (axis.is_fixed() || std::any_of(symbols.begin(), symbols.end(), is_this)) continue;
            for (const AxisPlace& symbol : symbols) {
                const InputAxis& other = inputs[symbol.input].axes[symbol.axis];
                if (other.least == axis.least && other.most == axis.most) axis.equals.push_back(symbol);
            }
            if (axis.equals.empty()) return false;
        }
    }
    return true;
}

/// A CPU kernel gets what it only reads as (const float*)(name.data_ptr()).
bool writes_to_any(std::string_view source, const std::vector<std::string_view>& weights) {
    const std::set<std::string_view> names(weights.begin(), weights.end());
    constexpr std::string_view cast = "*)(";
    for (std::size_t at = 0; (at = source.find(cast, at)) != std::string_view::npos;) {
        const bool constant = source.substr(source.rfind('(', at) + 1).starts_with("const ");
        at += cast.size();
        if (!constant && names.contains(source.substr(at, source.find_first_of(".)", at) - at))) return true;
    }
    return false;
}

}  // namespace

CompiledFacts read_source(std::string_view source, const std::string& name) {
    const auto refuse = [&](const auto&... reason) { fail(SCONCE_ERROR_MODEL, name, ' ', reason...); };
    const auto says = [&](std::string_view text) { return source.find(text) != std::string_view::npos; };
    SourceReader reader;
    try {
        for (std::size_t at = 0, end = 0; at < source.size(); at = end + 1) {
            end = std::min(source.find('\n', at), source.size());
            reader.read(SourceLine(source.substr(at, end - at)));
        }
    } catch (const std::out_of_range&) {
        reader.declared_inputs = -1;
    }
    CompiledFacts facts = std::move(reader.facts);
    if (std::ssize(facts.inputs) != reader.declared_inputs ||
        std::any_of(facts.inputs.begin(), facts.inputs.end(), [](const auto& input) { return input.type.empty(); })) {
        refuse(
            "does not say what inputs it takes, and its code would crash on others. Compile it again with the "
            "version of PyTorch that Sconce uses, and leave its wrapper.cpp inside");
    }
    if (!tie_axes(facts.inputs, reader.symbols)) {
        refuse(
            "has an input size that is a formula, such as 32 * Dim(), which cannot be checked before its code "
            "runs. Compile it with fixed sizes, or with a plain Dim for each");
    }
    // The compiler calls 2 the least of any size that varies, and its code serves a batch of one all the same.
    for (CompiledInput& input : facts.inputs) {
        if (!input.axes.empty() && !input.axes[0].is_fixed() && input.axes[0].least <= 2) input.axes[0].least = 1;
    }

    const std::size_t last_argument = source.find("std::move(cubin_dir),");
    if (last_argument != std::string_view::npos && SourceLine(source.substr(last_argument, 80)).is("std%,%false)"))
        refuse("keeps its weights apart from its code. Compile it with package_constants_in_so, as is the default");
    if (says("native_dropout") || says("_native_batch_norm_legit_functional")) {
        refuse(
            "was compiled in training mode, so its dropout or batch norm would change its answers. Call "
            "model.eval(), and export it again");
    }
    facts.keeps_state = writes_to_any(source, reader.weights);
    facts.reads_kernels = says("loadKernel(\"");
    facts.waits_for_values = says("aoti_torch_item_") || says("_nonzero(");
    return facts;
}

}  // namespace sconce
