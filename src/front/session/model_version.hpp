#pragma once

#include <functional>
#include <tuple>

#include "base/make_error.hpp"
#include "result/result.hpp"
#include "session/frame_copy.hpp"
#include "transport/transport.hpp"

namespace sconce {

inline Error model_released() noexcept { return make_error(SCONCE_ERROR_CANCELLED, "the model was released"); }

/// A model's bytes, with all that says how to open them.
struct StagedModel {
    std::shared_ptr<Operation> bytes = std::make_shared<Operation>();
    message::Open open;

    /// Why the last model's recipe could not be read. It matters only if this model has none of its own.
    std::optional<Error> inherited_recipe_error;
};

/// One model behind a handle, from its open to its swap or release. It outlives the workers that it is loaded in.
class ModelVersion final : public Reloadable {
public:
    /// Where its requests go now. With neither of these they must wait.
    struct Route {
        std::shared_ptr<Connection> connection;
        std::optional<Error> refusal;
    };

    /// `on_reroute` is called whenever a restart changes the route.
    static std::shared_ptr<ModelVersion> open(const TransportChoice& choice, StagedModel source, const Options& options,
                                              std::function<void()> on_reroute);

    ModelVersion(const TransportChoice& choice, StagedModel source, Options options, std::function<void()> on_reroute);

    // These never change.
    std::uint64_t id() const override { return id_; }
    const std::string& name() const override { return identity_->name; }
    const Options& options() const { return options_; }
    const std::shared_ptr<const Identity>& identity() const { return identity_; }
    const message::Opened& opened() const { return opened_; }
    PixelSize pixel_size() const { return options_.pixel_size.or_else(opened_.pixel_size); }

    Route route() noexcept;
    RowsRead& rows_read() { return rows_read_; }

    /// Gives a worker's request the buffers that the last one like it took, as far as they lie idle.
    void add_spares(Operation& request, message::Run& run);
    void note_used(const message::Run& run, std::vector<message::Allocation> used) noexcept;

    /// A request that the engine does not finish. Until each has come back, new ones are refused.
    void write_off(const Error& cause) noexcept;
    void came_back() noexcept;

    /// Returns when it is unloaded, or at once if it has requests that are written off.
    void close() noexcept;

    /// Null while it is not loaded.
    std::shared_ptr<Connection> connection();
    std::int32_t state();

    void load(const std::shared_ptr<Connection>& target) override;
    void resume() noexcept override;
    bool is_loaded_in(const Connection& target) override;
    void refuse_requests(const Error& error, bool for_good) noexcept override;

private:
    using RunShape = std::tuple<std::size_t, std::uint32_t, std::uint32_t>;
    static RunShape shape_of(const message::Run& run);

    std::uint64_t id_;
    Options options_;
    bool is_isolated_;
    std::function<void()> on_reroute_;
    std::shared_ptr<const Identity> identity_;
    message::Opened opened_;

    std::mutex mutex_;
    std::shared_ptr<Transport> transport_;  ///< Null once it is closed.
    StagedModel source_;
    std::shared_ptr<Connection> connection_;
    std::optional<Error> refusal_, hang_;
    std::size_t written_off_ = 0;
    bool resumed_ = true, failed_ = false, on_gpu_ = false;

    RowsRead rows_read_;
    RunShape last_shape_;
    std::vector<message::Allocation> last_used_;
};

/// Adds where the model runs to the engine's description. Fails unless that is a JSON object.
std::string with_isolation(const std::string& description, const TransportChoice& choice, const Options& options);

}  // namespace sconce
