#include <array>
#include <charconv>
#include <cmath>
#include <sstream>

#include "console_text.hpp"
#include "files.hpp"
#include "truth.hpp"
#include "words.hpp"

namespace sconce::cli::review {
namespace {

std::vector<double> numbers_in(const std::string& line) {
    std::vector<double> numbers;
    std::istringstream words(line);
    for (std::string word; words >> word;) {
        const char* end = word.data() + word.size();
        const auto [stop, problem] = std::from_chars(word.data(), end, numbers.emplace_back());
        if (stop != end || problem != std::errc() || !std::isfinite(numbers.back())) {
            throw std::runtime_error('"' + printable(word.substr(0, 40)) +
                                     "\" is not a number. A line is like \"0 0.5 0.5 0.2 0.1\", in UTF-8");
        }
    }
    return numbers;
}

Box box_of(const std::vector<double>& numbers) {
    if (numbers.size() < 5 || numbers.size() % 2 == 0) {
        throw std::runtime_error("it has " + counted(numbers.size(), "number") +
                                 ", but needs a class and then a box's centre and size, or a polygon's corners");
    }
    for (std::size_t i = 1; i < numbers.size(); ++i) {
        // Labelling tools let a box stray a little over the edge.
        if (numbers[i] < -0.1 || numbers[i] > 1.1)
            throw std::runtime_error(shortest(numbers[i]) + " is not a share of the image's size, from 0 to 1");
    }
    if (numbers.size() == 5) {
        if (numbers[3] < 0 || numbers[4] < 0) throw std::runtime_error("the box has a negative size");
        return {numbers[1] - numbers[3] / 2, numbers[2] - numbers[4] / 2, numbers[3], numbers[4]};
    }
    std::array<double, 2> low{numbers[1], numbers[2]};
    std::array<double, 2> high = low;
    for (std::size_t i = 0; i + 1 < numbers.size(); ++i) {
        low[i % 2] = std::min(low[i % 2], numbers[i + 1]);
        high[i % 2] = std::max(high[i % 2], numbers[i + 1]);
    }
    return {low[0], low[1], high[0] - low[0], high[1] - low[1]};
}

}  // namespace

std::vector<TrueBox> read_yolo(const fs::path& file, const Run& run, int offset) {
    std::string text = read_file(file);
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    // Lines that ran together would pass for a polygon.
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    const bool bounded = run.knows_classes && run.task == "detect";
    const double last = (bounded ? static_cast<double>(run.labels.size()) : 65536) - 1 - offset;

    std::vector<TrueBox> boxes;
    std::istringstream lines(text);
    std::string line;
    for (int number = 1; std::getline(lines, line); ++number) {
        try {
            const std::vector<double> numbers = numbers_in(line);
            if (numbers.empty()) continue;
            const double id = numbers[0];
            if (id < 0 || id > last || id != std::floor(id))
                throw std::runtime_error("the class is " + shortest(id) + ", but the model's are 0 to " +
                                         shortest(last));
            boxes.push_back({static_cast<int>(id) + offset, box_of(numbers)});
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(to_utf8(file) + ", line " + std::to_string(number) + ": " + error.what());
        }
    }
    return boxes;
}

}  // namespace sconce::cli::review
