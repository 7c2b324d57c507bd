// On the CPU a team kernel has one worker, and on a GPU a block of them. Here threads stand in for the block.
#include <gtest/gtest.h>

#include <algorithm>
#include <barrier>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "task/anomaly/heat_kernels.hpp"
#include "task/classify/top_k.hpp"
#include "task/detect/box_kernels.hpp"

namespace sconce {
namespace {

constexpr int workers = 7;

struct Block {
    std::barrier<> all{workers};
    std::array<std::uint64_t, workers> keys{};
    std::array<float, workers> terms{};
};

struct Worker {
    int rank() const { return index; }
    static int size() { return workers; }

    template <class T>
    std::array<T, workers> gather(std::array<T, workers>& shared, T own) {
        block.all.arrive_and_wait();
        shared.at(index) = own;
        block.all.arrive_and_wait();
        return shared;
    }

    std::uint64_t largest(std::uint64_t own) {
        const auto keys = gather(block.keys, own);
        return *std::max_element(keys.begin(), keys.end());
    }

    float sum(float own) {
        const auto terms = gather(block.terms, own);
        return std::accumulate(terms.begin(), terms.end(), 0.0F);
    }

    Block& block;
    int index;
};

template <class Kernel>
void run_as_team(const Kernel& kernel) {
    Block block;
    std::array<std::jthread, workers> threads;
    for (int i = 0; i < workers; ++i)
        threads.at(i) = std::jthread([&](Worker worker) { kernel(worker, 0); }, Worker{block, i});
}

TEST(SelectBoxes, ATeamKeepsTheBestOfEachPileOfEachClass) {
    std::mt19937 random(1);
    for (const int rows : {0, 1, workers, 200}) {
        std::vector<Detection> candidates;
        std::vector<std::uint64_t> keys;
        std::map<std::pair<int, int>, Detection> best;
        for (int row = 0; row < rows; ++row) {
            const auto pile = static_cast<int>(random() % 20);
            const auto left = static_cast<float>(100 * pile + row % 3);
            const Detection box{{left, 0, left + 50, 50}, static_cast<float>(random() % 9), row % 2, row, 0};
            candidates.push_back(box);
            keys.push_back(box.score > 0 ? order_key(box.score, row) : 0);
            if (box.score > best[{pile, box.id}].score) best[{pile, box.id}] = box;
        }
        std::vector<std::pair<float, int>> expected;
        for (const auto& [pile, box] : best) {
            if (box.score > 0) expected.emplace_back(-box.score, box.row);
        }
        std::sort(expected.begin(), expected.end());

        std::vector<Detection> selected(50);
        run_as_team(SelectBoxes{candidates.data(), keys.data(), rows, 50, 0.5, true, selected.data()});
        ASSERT_EQ(selected[0].count, expected.size());
        for (std::size_t place = 0; place < expected.size(); ++place)
            EXPECT_EQ(selected[place].row, expected[place].second);
    }
}

TEST(Peak, ATeamFindsTheLargestValueOrNaN) {
    std::vector<float> map(60, -2);
    map[37] = -1;
    float peak = 0;
    const Peak kernel{{map.data(), Type::float32, 0, 10, 1}, 6, 10, &peak};
    run_as_team(kernel);
    EXPECT_EQ(peak, -1);
    map[59] = NAN;
    run_as_team(kernel);
    EXPECT_TRUE(std::isnan(peak));
}

TEST(TopK, ATeamFindsWhatAStableSortDoes) {
    std::mt19937 random(1);
    for (const int classes : {1, 3, workers, 100}) {
        std::vector<float> logits(classes);
        for (float& logit : logits) logit = static_cast<float>(random() % 9) - 4;  // with many ties
        std::vector<Ranked> ranked(std::min(classes, 20));
        const TopK<float> kernel{logits.data(), 0, 1, classes, static_cast<int>(ranked.size()), Activation::softmax,
                                 ranked.data()};
        run_as_team(kernel);

        std::vector<int> order(classes);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return logits[a] > logits[b]; });
        double total = 0;
        for (const double logit : logits) total += std::exp(logit);
        for (std::size_t place = 0; place < ranked.size(); ++place) {
            EXPECT_EQ(ranked[place].id, order[place]);
            EXPECT_NEAR(ranked[place].score, std::exp(logits[order[place]]) / total, 1e-6);
        }
    }
}

}  // namespace
}  // namespace sconce
