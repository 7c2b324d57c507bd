// Image files, which the engine decodes and draws.
#pragma once

#include "protocol/image_messages.hpp"
#include "result/result.hpp"
#include "transport/connection.hpp"

namespace sconce {

/// The pixels belong to `operation`. Errors start with `name`, unless that is null.
sconce_frame decode(Connection& engine, const std::shared_ptr<Operation>& operation, const Span& file,
                    std::uint32_t flags, const char* name);

/// An image file that may hold several frames. It is read once, and any thread may decode one of them.
class OpenImage {
public:
    OpenImage(const char* path, std::uint32_t flags);
    ~OpenImage() { connection_->post(message::CloseImage{{}, image_.id}); }
    OpenImage(const OpenImage&) = delete;
    OpenImage& operator=(const OpenImage&) = delete;

    std::uint32_t count() const { return count_; }

    /// The pixels belong to `operation`.
    sconce_frame decode(std::uint32_t index, const std::shared_ptr<Operation>& operation);

private:
    /// Another one, if the worker has ended.
    std::shared_ptr<Connection> connection();

    std::string path_;
    Slice file_;
    message::EncodedImage image_;
    std::uint32_t count_ = 0;
    std::mutex mutex_;
    std::shared_ptr<Connection> connection_;
};

void save_mask(const Result& result, const char* path);
void save_box_mask(const Result& result, const BoxMaskBlock& mask, const char* path);

/// These fail unless `frame` is the one that was run. The overlay's pixels belong to `operation`.
sconce_frame draw_overlay(const Result& result, const sconce_frame& frame, const std::shared_ptr<Operation>& operation);
void save_overlay(const Result& result, const sconce_frame& frame, const char* path);

}  // namespace sconce
