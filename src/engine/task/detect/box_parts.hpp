// Detectors that give their boxes, scores and class ids as separate outputs.
#pragma once

#include "task/detect/layouts.hpp"

namespace sconce {

/// As [images, rows, columns]. One image's rows may come without a dimension for the image, and each image's one row
/// without one for the row.
Tensor as_table(Tensor rows, int batch);

bool is_map(const Tensor& tensor);

/// The output whose last axis has from `least` to `most` columns.
const Tensor& boxes_output(const Tensors& outputs, const Recipe& recipe, std::int64_t least, std::int64_t most);

/// The other floating-point outputs that have one value for each row of `boxes`.
std::vector<const Tensor*> row_vectors(const Tensors& outputs, const Tensor& boxes);

/// Reads `boxes` of four or five columns with the outputs that go with them. Returns false if none does.
/// `queries` have a score for each class, and no ids.
bool read_parts(const Tensors& outputs, const Tensor& boxes, const Recipe& recipe, int batch, bool queries,
                BoxTable& parts);

}  // namespace sconce
