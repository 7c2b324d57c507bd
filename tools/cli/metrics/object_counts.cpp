#include "metrics/object_counts.hpp"

namespace sconce::cli {

ObjectCounts::ObjectCounts(const ImageInstances& image, Similarity kind, double least, bool are_apart) {
    const std::vector<std::vector<InstancePair>> all = overlaps(image, kind);
    std::vector<bool> taken(image.truth.size());
    std::vector<bool> settled(image.found.size());
    enum class Partner { own_class, ignored, other_class };
    for (const Partner wanted : {Partner::own_class, Partner::ignored, Partner::other_class}) {
        for (std::size_t i = 0; i < all.size(); ++i) {
            const int id = image.found[i].id;
            const InstancePair* best = nullptr;
            for (const InstancePair& pair : all[i]) {
                const Instance& truth = image.truth[pair.truth];
                if (settled[i] || taken[pair.truth] || pair.similarity < least) continue;
                if (truth.is_ignored && truth.id != id && truth.id != ignored_class) continue;
                const Partner partner =
                    truth.is_ignored ? Partner::ignored : (truth.id == id ? Partner::own_class : Partner::other_class);
                if (partner == wanted && (best == nullptr || pair.similarity > best->similarity)) best = &pair;
            }
            if (best == nullptr) continue;
            settled[i] = true;
            taken[best->truth] = wanted != Partner::ignored;
            if (wanted != Partner::ignored) ++pairs[{image.truth[best->truth].id, id}];
        }
    }

    std::vector<double> shares(image.truth.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (!settled[i]) ++pairs[{no_answer, image.found[i].id}];
        for (const InstancePair& pair : all[i]) {
            double& share = shares[pair.truth];
            if (image.truth[pair.truth].id == image.found[i].id)
                share = are_apart ? share + pair.covered : std::max(share, pair.covered);
        }
    }
    for (std::size_t i = 0; i < shares.size(); ++i) {
        if (image.truth[i].is_ignored) continue;
        if (!taken[i]) ++pairs[{image.truth[i].id, no_answer}];
        if (shares[i] > 0 && shares[i] >= least - 1e-12) ++covered[image.truth[i].id];
    }
}

void ObjectCounts::add(const ObjectCounts& other) {
    for (const auto& [ids, count] : other.pairs) pairs[ids] += count;
    for (const auto& [id, count] : other.covered) covered[id] += count;
}

std::map<int, ObjectCounts::ObjectTotals> ObjectCounts::by_class() const {
    std::map<int, ObjectTotals> classes;
    for (const auto& [ids, count] : pairs) {
        classes[ids.first].truth += count;
        classes[ids.second].found += count;
        if (ids.first == ids.second) classes[ids.first].matched = count;
    }
    for (const auto& [id, count] : covered) classes[id].covered = count;
    classes.erase(no_answer);
    return classes;
}

ObjectCounts::ObjectTotals ObjectCounts::totals() const {
    ObjectTotals sum;
    for (const auto& [id, own] : by_class())
        sum = {sum.truth + own.truth, sum.found + own.found, sum.matched + own.matched, sum.covered + own.covered};
    return sum;
}

std::vector<std::vector<std::uint64_t>> ObjectCounts::matrix() const {
    std::map<int, std::size_t> places;
    for (const auto& entry : by_class()) places.emplace(entry.first, places.size());
    places.emplace(no_answer, places.size());
    std::vector<std::vector<std::uint64_t>> rows(places.size(), std::vector<std::uint64_t>(places.size()));
    for (const auto& [ids, count] : pairs) rows[places[ids.first]][places[ids.second]] = count;
    return rows;
}

}  // namespace sconce::cli
