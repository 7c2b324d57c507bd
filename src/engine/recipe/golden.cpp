#include "recipe/golden.hpp"

#include <cmath>

#include "base/json_field.hpp"

namespace sconce {
namespace {

using nlohmann::json;

constexpr int newest_format = 1;

template <class T>
T whole(const json& value) {
    if (!value.is_number_unsigned() || value > INT32_MAX)
        fail(SCONCE_ERROR_MODEL, "a size, id or place is no whole number");
    return value.get<T>();
}

Golden::Sample read_sample(const json& object) {
    Golden::Sample sample{{}, whole<std::size_t>(object.at("step")), {}};
    for (const json& size : object.at("shape")) sample.shape.push_back(whole<std::int64_t>(size));
    for (const json& value : object.at("values"))
        sample.values.push_back(value.is_null() ? -INFINITY : value.get<float>());
    if (!sample.values.empty() && (sample.values.size() - 1) * sample.step >= dense_bytes(Type::uint8, sample.shape)) {
        fail(SCONCE_ERROR_MODEL, "it has more values than the shape ", shape_text(sample.shape));
    }
    return sample;
}

void read_answer(const json& answer, Golden& golden) {
    for (const json& entry : answer.value("classes", json::array())) {
        golden.items.push_back({.id = whole<std::int32_t>(entry.at(0)), .score = entry.at(1)});
    }
    for (const json& entry : answer.value("boxes", json::array())) {
        golden.items.push_back({.id = whole<std::int32_t>(entry.at(0)),
                                .score = entry.at(1),
                                .x = entry.at(2),
                                .y = entry.at(3),
                                .width = entry.at(4),
                                .height = entry.at(5)});
    }
    for (const json& entry : answer.value("points", json::array())) {
        golden.points.push_back({whole<std::uint32_t>(entry.at(0)), whole<std::uint32_t>(entry.at(1)), entry.at(2)});
    }
    if (answer.contains("threshold")) golden.threshold = answer["threshold"].get<float>();
    if (answer.contains("anomaly_score")) golden.anomaly_score = answer["anomaly_score"].get<double>();
}

}  // namespace

Golden parse_golden(std::string_view text) try {
    const json object = read_json(text);
    if (const int format = whole<int>(object.at("format")); format > newest_format) {
        fail(SCONCE_ERROR_MODEL, "it has format ", format, ", which takes a newer Sconce");
    }
    Golden golden{.task = object.at("task"), .input = read_sample(object.at("input"))};
    for (const json& output : object.at("outputs")) {
        golden.outputs.push_back(output.is_null() ? std::nullopt : std::optional(read_sample(output)));
    }
    if (object.contains("from_transform")) golden.from_transform = object["from_transform"].get<bool>();
    if (object.contains("reference")) golden.reference = read_sample(object["reference"]);
    if (object.contains("tolerance")) golden.tolerance = object["tolerance"].get<double>();
    golden.precision = object.value("precision", golden.precision);
    golden.has_answer = !object.at("answer").is_null();
    if (golden.has_answer) read_answer(object.at("answer"), golden);
    return golden;
} catch (const json::exception& error) {
    const std::string_view reason = error.what();
    fail(SCONCE_ERROR_MODEL, reason.substr(reason.find("] ") + 2));
}

}  // namespace sconce
