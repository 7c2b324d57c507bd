// Numbers, names and tables, worded for people.
#pragma once

#include <string>
#include <vector>

namespace sconce::cli::review {

/// Only ASCII letters change.
std::string lower_case(std::string text);

/// A class's name without what people spell in several ways: the case of ASCII letters, blanks, "_" and "-".
std::string folded(const std::string& name);

/// "background", also as torchvision and LabelMe spell it.
bool is_background_name(const std::string& name);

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

/// Writes to stdout, and throws if that fails.
void print(const std::string& text);

}  // namespace sconce::cli::review
