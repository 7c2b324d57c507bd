// On the CPU top-k has one worker, and on a card a block of them. Here threads stand in for the block.
#include <gtest/gtest.h>

#include <algorithm>
#include <barrier>
#include <numeric>
#include <random>
#include <thread>

#include "task/kernels.hpp"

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

TEST(TopK, ATeamFindsWhatAStableSortDoes) {
    std::mt19937 random(1);
    for (const int classes : {1, 3, workers, 100}) {
        std::vector<float> logits(classes);
        for (float& logit : logits) logit = static_cast<float>(random() % 9) - 4;  // with many ties
        std::vector<Ranked> ranked(std::min(classes, 20));
        const TopK<float> kernel{logits.data(), 0, 1, classes, static_cast<int>(ranked.size()), Activation::softmax,
                                 ranked.data()};
        Block block;
        std::array<std::jthread, workers> threads;
        for (int i = 0; i < workers; ++i)
            threads.at(i) = std::jthread([&](Worker worker) { kernel(worker, 0); }, Worker{block, i});
        threads = {};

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
