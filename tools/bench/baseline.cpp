// The usual way to run TorchScript from C++, as a peer for the benchmark: OpenCV on the CPU, a pageable upload, the
// optimised FP32 module with LibTorch's defaults, and the argmax on the device. It shares no code with Sconce.
//
// baseline MODEL classify|segment SIDE DEVICE IMAGE SECONDS MASK_TO_WRITE
#include <torch/script.h>

#include <iostream>
#include <nlohmann/json.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "timing.hpp"

namespace {

struct UsualRecipe {
    torch::jit::Module module;
    torch::Device device;
    bool segment;
    int side;
    at::Tensor mean = torch::tensor({0.485F, 0.456F, 0.406F}).view({1, 3, 1, 1}).to(device);
    at::Tensor deviation = torch::tensor({0.229F, 0.224F, 0.225F}).view({1, 3, 1, 1}).to(device);

    /// The mask, or the top five ids above their scores, in host memory.
    at::Tensor run(const cv::Mat& frame) {
        cv::Mat image;
        cv::resize(frame, image, {side, side});
        cv::cvtColor(image, image, cv::COLOR_BGR2RGB);
        image.convertTo(image, CV_32F, 1.0 / 255);
        const at::Tensor input = torch::from_blob(image.data, {1, side, side, 3}).to(device).permute({0, 3, 1, 2});
        const at::Tensor logits = module.forward({((input - mean) / deviation).contiguous()}).toTensor();
        if (segment)
            return at::upsample_bilinear2d(logits, {frame.rows, frame.cols}, false).argmax(1).to(torch::kByte).cpu();
        const auto [scores, ids] = logits.softmax(1).topk(5);
        return torch::cat({ids.cpu().to(torch::kFloat), scores.cpu()});
    }
};

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const torch::NoGradGuard no_gradients;
    const torch::Device device(arguments.at(3));
    torch::jit::Module loaded = torch::jit::load(arguments.at(0), device);
    loaded.eval();
    UsualRecipe recipe{torch::jit::optimize_for_inference(loaded), device, arguments.at(1) == "segment",
                       std::stoi(arguments.at(2))};
    const cv::Mat frame = cv::imread(arguments.at(4));

    // The profiling executor recompiles during the first few runs.
    at::Tensor answer;
    for (int i = 0; i < 5; ++i) answer = recipe.run(frame);
    for (const auto start = Clock::now(); seconds_since(start) < 0.3;) recipe.run(frame);

    std::vector<double> times;
    for (const auto begin = Clock::now(); seconds_since(begin) < std::stod(arguments.at(5));) {
        const auto start = Clock::now();
        recipe.run(frame);
        times.push_back(1000 * seconds_since(start));
    }
    nlohmann::json report{
        {"frames", times.size()}, {"p50_ms", percentile(times, 50)}, {"p99_ms", percentile(times, 99)}};
    if (recipe.segment) {
        cv::imwrite(arguments.at(6), cv::Mat(frame.size(), CV_8U, answer.data_ptr()));
    } else {
        report["best"] = answer[0][0].item<int>();
    }
    std::cout << report << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << "baseline: " << error.what() << '\n';
    return 1;
}
