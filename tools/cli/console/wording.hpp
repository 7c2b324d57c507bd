// Numbers, names and tables, worded for people.
#pragma once

#include <string>
#include <vector>

namespace sconce::cli {

/// "1 image" or "2 images".
std::string counted(std::size_t count, const std::string& noun);

/// The first few, and how many more there are.
std::string listed(const std::vector<std::string>& names);

/// The fewest digits that read back as the same number.
std::string shortest(double value);

/// These two give "-" for a figure that is not defined.
std::string figure(double value);
std::string percent(double part, double whole);

/// Indented lines, with the first column set left and the others right.
std::string table(const std::vector<std::vector<std::string>>& lines);

std::string fixed(double value, int decimals);

/// "4.2 s", "3 min 20 s" or "2 h 5 min".
std::string duration_text(double seconds);

}  // namespace sconce::cli
