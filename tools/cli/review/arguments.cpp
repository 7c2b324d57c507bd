#include "../arguments.hpp"

namespace sconce::cli {

void add_review_commands(CLI::App& /*app*/, Parsed& /*parsed*/) {}

}  // namespace sconce::cli
