#pragma once

#include <map>

#include "console/json.hpp"

namespace sconce::cli {

/// Counts rows for the summary.
class Tally {
public:
    void add(const Json& row);

    std::size_t ran() const { return ran_; }
    std::size_t failed() const { return failed_; }
    std::size_t rows() const { return ran_ + failed_; }

    /// "3 ran and 1 failed".
    std::string counts() const;

    /// A line for the verdicts and one for the labels, where there are any.
    void tell_findings() const;

private:
    std::size_t ran_ = 0, failed_ = 0, passes_ = 0, rejects_ = 0;
    std::map<std::string, std::size_t> images_by_label_;
};

}  // namespace sconce::cli
