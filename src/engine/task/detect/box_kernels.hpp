// Scoring a detector's rows, non-maximum suppression, and the masks of the boxes that are left.
#pragma once

#include "task/kernels.hpp"
#include "task/values.hpp"

namespace sconce {

/// In the network's input.
struct Detection {
    Corners box;
    float score;
    std::int32_t id, row;
    std::int32_t count;  ///< In each image's first one: how many there are, or minus a RowFault.
};

enum class RowFault { not_a_number = 1, no_probability, no_offset, no_such_class };

/// Keys that win over every score.
SCONCE_HD std::uint64_t fault_key(RowFault fault) { return UINT64_MAX - static_cast<std::uint64_t>(fault); }
SCONCE_HD bool is_fault(std::uint64_t key) { return key >= fault_key(RowFault::no_such_class); }

/// Networks fill unused rows with a score of -1, or with one far below any logit.
SCONCE_HD bool is_no_probability(float score) { return score > 1.001F || (score < -1.001F && score > -1000); }

/// No cell of YOLOX points this many cells away, or gives a size with a logarithm this large.
constexpr float farthest_offset = 16, largest_log_size = 10;

/// The cells of a detector with one row for each: level after level, each with twice the stride of the last.
struct CellLevels {
    static constexpr int most = 4, first_stride = 8;

    int count = 0;  ///< Zero if the rows hold coordinates, and not offsets from their cells.
    int columns[most] = {}, cells[most] = {};

    /// The cell's place, in cells, and its stride.
    SCONCE_HD void locate(int row, float& x, float& y, float& stride) const {
        int level = 0;
        while (level + 1 < count && row >= cells[level]) row -= cells[level++];
        const int line = row / columns[level];
        x = static_cast<float>(row % columns[level]);
        y = static_cast<float>(line);
        stride = static_cast<float>(first_stride << level);
    }
};

/// Makes a candidate and its key from each row of each image. A key of zero is out of the running.
struct ScoreRows {
    ValueView boxes, objectness, scores, ids;  ///< All but the first may be absent.
    int candidate_count, score_columns, classes;
    bool per_class;  ///< Each class of each row is a candidate, and not the best alone.
    bool no_object;  ///< The last score is for no class.
    Activation activation;
    Coordinates coordinates;
    CellLevels levels;
    float threshold;
    Detection* candidates;
    std::uint64_t* keys;

    struct Best {
        float value = -INFINITY;
        int column = 0;
        bool unusable = false, no_probability = false;

        SCONCE_HD void check(float score) {
            unusable |= is_unusable(score);
            no_probability |= is_no_probability(score);
        }
    };

    /// `given` holds the row's four numbers.
    SCONCE_HD Corners corners(const Corners& given, int row) const {
        float a = given.left;
        float b = given.top;
        float c = given.right;
        float d = given.bottom;
        if (levels.count > 0) {
            float x = 0;
            float y = 0;
            float stride = 0;
            levels.locate(row, x, y, stride);
            a = (a + x) * stride;
            b = (b + y) * stride;
            c = expf(c) * stride;
            d = expf(d) * stride;
        }
        if (coordinates == Coordinates::cxcywh) return {a - c / 2, b - d / 2, a + c / 2, b + d / 2};
        return coordinates == Coordinates::xywh ? Corners{a, b, a + c, b + d} : Corners{a, b, c, d};
    }

    SCONCE_HD Best best_of(int image, int row, int first, int end) const {
        Best best;
        for (int column = first; column < end; ++column) {
            const float value = scores.at(image, row, column);
            best.check(value);
            if (value > best.value && !(no_object && column + 1 == score_columns)) {
                best.value = value;
                best.column = column;
            }
        }
        return best;
    }

    SCONCE_HD float probability(int image, int row, float value) const {
        if (score_columns == 0) return 1;
        if (activation != Activation::softmax) return activation == Activation::sigmoid ? sigmoid(value) : value;
        float total = 0;
        for (int column = 0; column < score_columns; ++column) total += expf(scores.at(image, row, column) - value);
        return value == -INFINITY ? 0 : 1 / total;
    }

    SCONCE_HD std::uint64_t judge(int image, int index, Detection& candidate) const {
        const int row = per_class ? index / score_columns : index;
        const int first = per_class ? index % score_columns : 0;
        const bool has_objectness = objectness.data != nullptr;
        const float given_presence = has_objectness ? objectness.at(image, row) : 1;
        const float presence =
            has_objectness && activation != Activation::none ? sigmoid(given_presence) : given_presence;
        // Most rows hold no object, and their classes need only be numbers.
        const bool is_empty = has_objectness && presence <= threshold;
        Best best = is_empty ? Best{.unusable = scores.has_unusable(image, row, score_columns)}
                             : best_of(image, row, first, per_class ? first + 1 : score_columns);
        best.check(given_presence);
        const Corners given{boxes.at(image, row, 0), boxes.at(image, row, 1), boxes.at(image, row, 2),
                            boxes.at(image, row, 3)};
        const float id = ids.data != nullptr ? ids.at(image, row) : static_cast<float>(best.column);
        if (best.unusable ||
            is_unusable(fabsf(given.left) + fabsf(given.top) + fabsf(given.right) + fabsf(given.bottom) + fabsf(id)))
            return fault_key(RowFault::not_a_number);
        if (best.no_probability && activation == Activation::none) return fault_key(RowFault::no_probability);
        if (is_empty) return 0;

        const float score = probability(image, row, best.value) * presence;
        if (!(score > threshold)) return 0;
        if (levels.count > 0 && (fmaxf(fabsf(given.left), fabsf(given.top)) > farthest_offset ||
                                 fmaxf(given.right, given.bottom) > largest_log_size)) {
            return fault_key(RowFault::no_offset);
        }
        if (id != floorf(id) || id < 0 || id >= static_cast<float>(classes)) return fault_key(RowFault::no_such_class);
        candidate = {corners(given, row), score, static_cast<std::int32_t>(id), row, 0};
        return order_key(score, index);
    }

    SCONCE_HD void operator()(int index, int image) const {
        const std::int64_t at = std::int64_t{image} * candidate_count + index;
        keys[at] = judge(image, index, candidates[at]);
    }
};

/// One team for each image. Every round takes the best candidate left, and the next drops those that it overlaps.
/// A worker keeps its own survivors at the front of its own keys, so rounds shorten and no worker waits on another's.
struct SelectBoxes {
    const Detection* candidates;
    std::uint64_t* keys;
    int rows, most;
    double iou;  ///< At 1 nothing is dropped.
    bool class_aware;
    Detection* selected;

    SCONCE_HD bool drops(const Detection& winner, const Detection& other) const {
        return iou < 1 && (!class_aware || winner.id == other.id) && winner.box.overlaps(other.box, iou);
    }

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
    template <class Team>
    SCONCE_HD void operator()(Team& team, int image) const {
        const Detection* all = candidates + std::int64_t{image} * rows;
        std::uint64_t* own = keys + std::int64_t{image} * rows;
        Detection* found = selected + std::int64_t{image} * most;
        int end = rows;
        int count = 0;
        std::uint64_t winning = 0;
        Detection winner{};
        for (; count < most; ++count) {
            std::uint64_t best = 0;
            int kept = team.rank();
            for (int at = team.rank(); at < end; at += team.size()) {
                const std::uint64_t key = own[at];
                if (key == 0 || key == winning || (count > 0 && drops(winner, all[index_in(key)]))) continue;
                own[kept] = key;
                kept += team.size();
                best = key > best ? key : best;
            }
            end = kept;
            winning = team.largest(best);
            if (winning == 0 || is_fault(winning)) break;
            winner = all[index_in(winning)];
            if (team.rank() == 0) found[count] = winner;
        }
        if (team.rank() != 0) return;
        found->count = is_fault(winning) ? -static_cast<int>(UINT64_MAX - winning) : count;
    }
};

/// Copies the columns at the end of each selected box's row.
struct GatherTails {
    ValueView tails;
    const Detection* selected;
    int most, columns;
    float* gathered;

    SCONCE_HD void operator()(int column, int slot) const {
        const int image = slot / most;
        const bool is_used = slot % most < selected[std::int64_t{image} * most].count;
        gathered[std::int64_t{slot} * columns + column] = is_used ? tails.at(image, selected[slot].row, column) : 0;
    }
};

/// Where one box's mask lies: in the frame, and among the lines and bytes of all of them.
struct Cutout {
    int row;  ///< Of the network's output.
    int x, y, width, height;
    int first_line, first_byte;
};

/// From a frame's pixels to a mask's cells in two steps: to a finer grid, and from that to the cells.
struct MaskAxis {
    AxisMap to_fine, to_cells;

    /// Whether any of `count` pixels, from `first` on, reads that cell.
    SCONCE_HD bool reads(int cell, int first, int count) const {
        return cell >= to_cells.taps(to_fine.taps(first).low).low &&
               cell <= to_cells.taps(to_fine.taps(first + count - 1).high).high;
    }
};

/// A box's logits are its coefficients times the prototypes. Fills only the cells that its cutout reads.
template <class T>
struct MixPrototypes {
    Maps<T> prototypes;
    ValueView coefficients;
    MaskAxis columns, rows;
    const Cutout* cutouts;
    int width, height;
    float* logits;

    SCONCE_HD void operator()(int x, int line) const {
        const Cutout& cutout = cutouts[line / height];
        const int y = line % height;
        if (!rows.reads(y, cutout.y, cutout.height) || !columns.reads(x, cutout.x, cutout.width)) return;
        const T* cell = prototypes.data + y * prototypes.row_stride + x * prototypes.column_stride;
        float sum = 0;
        for (int i = 0; i < prototypes.channels; ++i) {
            sum += coefficients.at(0, cutout.row, i) * to_float(cell[i * prototypes.channel_stride]);
        }
        logits[std::int64_t{line} * width + x] = sum;
    }
};

/// Scales each box's map to its cutout, and compares it with the threshold.
template <class T>
struct CutMasks {
    Maps<T> maps;
    bool by_row;   ///< There is a map for each row of the output, and not for each cutout.
    bool refined;  ///< Otherwise the finer grid is the cells themselves.
    MaskAxis columns, rows;
    const Cutout* cutouts;
    const int* owners;  ///< The cutout of each line.
    float threshold;
    std::uint8_t* masks;
    std::uint32_t* fault;

    SCONCE_HD float at(int map, const AxisMap::Taps& x, const AxisMap::Taps& y) const {
        if (!refined) return maps.at(map, x, y);
        const AxisMap::Taps left = columns.to_cells.taps(x.low);
        const AxisMap::Taps right = columns.to_cells.taps(x.high);
        const auto across = [&](int fine_row) {
            const AxisMap::Taps down = rows.to_cells.taps(fine_row);
            return Maps<T>::blend(maps.at(map, left, down), maps.at(map, right, down), x.fraction);
        };
        return Maps<T>::blend(across(y.low), across(y.high), y.fraction);
    }

    SCONCE_HD void operator()(int x, int line) const {
        const Cutout& cutout = cutouts[owners[line]];
        if (x >= cutout.width) return;
        const int y = line - cutout.first_line;
        const float value =
            at(by_row ? cutout.row : owners[line], columns.to_fine.taps(cutout.x + x), rows.to_fine.taps(cutout.y + y));
        if (is_unusable(value)) set_flag(fault);
        masks[cutout.first_byte + y * cutout.width + x] = value > threshold ? 1 : 0;
    }
};

}  // namespace sconce
