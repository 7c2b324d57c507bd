// Image files, which the engine decodes and draws.
#pragma once

#include "result/result.hpp"
#include "transport/connection.hpp"

namespace sconce {

/// The pixels belong to `operation`. Errors start with `name`, unless that is null.
sconce_frame decode(Connection& engine, const std::shared_ptr<Operation>& operation, const Span& file,
                    std::uint32_t flags, const char* name);

void save_mask(const Result& result, const char* path);
void save_box_mask(const Result& result, const BoxMaskBlock& mask, const char* path);
void save_overlay(const Result& result, sconce_frame frame, const char* path);

}  // namespace sconce
