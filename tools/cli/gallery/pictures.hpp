// The pictures that a page shows for each row.
#pragma once

#include "gallery/page.hpp"

namespace sconce::cli {

/// Paths from the page's folder, each empty where there is none.
struct RowPictures {
    std::string copy;      ///< A JPEG in the result folder, which any browser shows on any PC.
    std::string original;  ///< The input itself, if a browser would show it as it was run.
    std::string layer, truth_layer;
};

/// Copies are made mostly for the first rows of `order`. What could not be copied is added to the page's notes.
std::vector<RowPictures> gather_pictures(GalleryPage& page, const std::vector<std::size_t>& order,
                                         const PageFlags& flags);

}  // namespace sconce::cli
