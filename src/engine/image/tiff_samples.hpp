// The samples of a TIFF's strips or tiles, whatever they mean.
#pragma once

#include <opencv2/core.hpp>
#include <vector>

#include "image/tiff_file.hpp"

namespace sconce {

struct TiffSamples {
    /// Fails for a size above the limits, and for a kind of number that is not read.
    explicit TiffSamples(const TiffFile& file);

    /// CV_8U or CV_16U for unsigned integers that fit, and CV_32F for all else.
    int depth() const;

    cv::Size size;
    cv::Size block;  ///< Of a tile or a strip.
    int per_pixel, bits;
    int format;  ///< SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT or SAMPLEFORMAT_IEEEFP.
};

/// Channel i of the result is sample `bands[i]` of each pixel, with its value unchanged.
cv::Mat read_bands(const TiffFile& file, const TiffSamples& samples, const std::vector<int>& bands);

}  // namespace sconce
