#include "learn/draft_model.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "base/json.hpp"
#include "execute/probe.hpp"
#include "image/codecs.hpp"
#include "image/image.hpp"
#include "load/opening.hpp"
#include "os/file.hpp"
#include "preprocess/fit.hpp"
#include "recipe/golden.hpp"

namespace sconce::learn {
namespace {

using Json = nlohmann::ordered_json;

Json golden_values(const Tensor& tensor) {
    constexpr std::size_t most = 1024;
    const std::vector<float> all = read_values({tensor})[0];
    const std::size_t step = (all.size() / most) | 1U;  // odd, so that it does not keep to a few columns
    std::vector<float> values;
    for (std::size_t at = 0; at < all.size(); at += step) values.push_back(all[at]);
    return {{"shape", tensor.shape}, {"step", step}, {"values", values}};
}

}  // namespace

DraftModel::DraftModel(const message::Open& open)
    : lane_(pipeline_, prepare_pipeline(open, pipeline_)),
      network_(&dynamic_cast<patchcore::PatchCore&>(model().network->unadapted())) {}

Frame DraftModel::read(const GoodImage& sample, std::shared_ptr<void>& owner) const {
    const message::Opened opened = pipeline_.opened();
    const std::string file = os::read_text(sample.path, max_image_bytes);
    return decode_image(std::as_bytes(std::span(file)),
                        (opened.decode_gray ? std::uint32_t{SCONCE_DECODE_GRAY} : 0) |
                            (opened.decode_window ? std::uint32_t{SCONCE_DECODE_WINDOW} : 0),
                        owner);
}

void DraftModel::score(const Frame& frame, GoodImage& sample, patchcore::PatchCore::Observer observer) {
    network_->observe(std::move(observer));
    OwnMemory memory;
    const HostMemory lender = memory.lender();
    const FrameRequest request{frame, &lender};
    const ResultBlock result = lane_.run({&request, 1}, {}).at(0);
    sample.score = static_cast<float>(result.anomaly_score.value());

    const TensorBlock& map = result.heat_map.value();
    const cv::Mat heat(static_cast<int>(map.shape[0]), static_cast<int>(map.shape[1]), CV_32F,
                       const_cast<float*>(memory.at<float>(map.data)));
    cv::Mat small;
    cv::resize(heat, small, thumbnail_size(frame), 0, 0, cv::INTER_NEAREST);
    sample.heat.assign(small.begin<float>(), small.end<float>());
    sample.heat_width = small.cols;
}

std::map<std::string, std::string> DraftModel::golden_sample() try {
    network_->observe(nullptr);
    InputRecipe input = model().recipe.input.value();
    if (input.fit == Fit::tile) input.fit = Fit::none;
    const ProbeSize size = probe_size(input);
    cv::Mat picture(static_cast<int>(size.height), static_cast<int>(size.width), CV_8U);
    for (int y = 0; y < picture.rows; ++y) {
        for (int x = 0; x < picture.cols; ++x) picture.at<std::uint8_t>(y, x) = probe_level(x, y, 0, probe_seed);
    }
    const Frame frame =
        check_frame({0, SCONCE_PIXEL_MONO8, size.width, size.height, {{picture.data, picture.total(), 0}}});
    const Placement placement = place(frame, input);
    Stream& stream = lane_.stream();
    const Tensor tensor = model().allocate_images(stream, 1, placement.x.input, placement.y.input);
    Scratch pixels;
    Preprocessor preprocessor(input, stream);
    preprocessor.run(upload(stream, frame, pixels), placement, tensor);
    Json golden{{"format", 1}, {"task", "anomaly"}, {"input", golden_values(tensor)}, {"answer", nullptr}};
    golden["outputs"] = Json::array({golden_values(model().network->run({tensor}, model().form()).at(0))});
    // Rounding to halves or to bytes differs from one processor to the next.
    const NetworkFacts& facts = model().facts;
    if (model().settings.is_coarse() || facts.precision.value_or(Precision::fp32) != Precision::fp32 ||
        !facts.cpu_only.empty())
        golden["tolerance"] = 0.05;
    const std::vector<std::uint8_t> png = encode_png(picture);
    return {{golden_name, json_text(golden)}, {golden_image_name, {png.begin(), png.end()}}};
} catch (const Error& error) {
    if (error.status() != SCONCE_ERROR_FRAME) throw;
    return {};
}

cv::Size thumbnail_size(const Frame& frame) {
    const double scale = std::min(1.0, double{GoodImage::thumbnail_side} / std::max(frame.width, frame.height));
    return {std::max(cvRound(frame.width * scale), 1), std::max(cvRound(frame.height * scale), 1)};
}

}  // namespace sconce::learn
