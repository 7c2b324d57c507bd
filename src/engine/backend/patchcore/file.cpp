#include "patchcore/file.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backend/zip.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"

namespace sconce {
namespace {

constexpr int newest_format = 1;
constexpr const char* header_part = "patchcore.json";
constexpr const char* backbone_part = "backbone";
constexpr const char* bank_part = "bank.f32";
constexpr const char* attachments_folder = "extra/";

class PatchCoreBuilder final : public NetworkBuilder {
public:
    PatchCoreBuilder(std::unique_ptr<NetworkBuilder> backbone, const PatchCoreContents& contents)
        : backbone_(std::move(backbone)), contents_(contents), facts_(backbone_->facts()) {
        facts_.outputs = {OutputFacts()};
    }

    const NetworkFacts& facts() const override { return facts_; }

    std::unique_ptr<Network> build(const BuildOptions& options) const override {
        return std::make_unique<patchcore::PatchCore>(
            backbone_->build(options), patchcore::MemoryBank(contents_.bank, contents_.channels), contents_.heat);
    }

private:
    std::unique_ptr<NetworkBuilder> backbone_;
    const PatchCoreContents& contents_;
    NetworkFacts facts_;
};

class PatchCoreFile final : public ModelFile {
public:
    PatchCoreFile(ModelSource source, ZipArchive archive) : archive_(std::move(archive)) {
        archive_.check();
        read_header();
        read_bank();
        backbone_bytes_ = part(backbone_part, max_model_bytes);
        source.bytes = backbone_bytes_;
        source.name = cat("the backbone in ", source.name);
        source.folder.clear();
        if (ZipArchive(source.bytes, "").find(header_part) != nullptr) refuse("its backbone is a learned model too");
        backbone_ = open_model_file(source);
    }

    const char* format() const override { return "patchcore"; }

    std::optional<std::string> attachment(const std::string& name, std::uint64_t limit) const override {
        return archive_.read(attachments_folder + name, limit);
    }

    std::vector<std::string> missing_operators() const override { return backbone_->missing_operators(); }

    std::unique_ptr<NetworkBuilder> load(const std::string& recipe) const override {
        return std::make_unique<PatchCoreBuilder>(backbone_->load(recipe), contents_);
    }

private:
    [[noreturn]] void refuse(const std::string& reason) const {
        fail(SCONCE_ERROR_MODEL, archive_.name(), " is not as sconce learn wrote it: ", reason, ". Learn it again");
    }

    std::string part(const char* path, std::uint64_t limit) const {
        std::optional<std::string> content = archive_.read(path, limit);
        if (!content) refuse(cat("it has no ", path));
        return std::move(*content);
    }

    void read_header() try {
        const auto header = parse_json(part(header_part, max_recipe_bytes), header_part, SCONCE_ERROR_MODEL);
        if (header.at("format").get<int>() > newest_format)
            fail(SCONCE_ERROR_MODEL, archive_.name(), " has format ", header["format"].dump(),
                 ", which takes a newer Sconce");
        contents_.channels = header.at("channels");
        contents_.heat = {header.at("floor"), header.at("scale")};
        // A scale of zero would pass every part.
        if (contents_.channels <= 0 || !std::isfinite(contents_.heat.floor) || !(contents_.heat.scale > 0))
            refuse(cat(header_part, " has a value out of range"));
    } catch (const nlohmann::json::exception&) {
        refuse(cat(header_part, " lacks a value"));
    }

    void read_bank() {
        const std::string bytes = part(bank_part, INT32_MAX);
        if (bytes.size() % dense_bytes(Type::float32, {contents_.channels}) != 0)
            refuse("its memory bank ends inside a patch");
        contents_.bank.resize(bytes.size() / sizeof(float));
        std::memcpy(contents_.bank.data(), bytes.data(), bytes.size());
        if (!std::ranges::all_of(contents_.bank, [](float value) { return std::isfinite(value); }))
            refuse("its memory bank holds NaN or infinity");
    }

    ZipArchive archive_;
    PatchCoreContents contents_;
    std::string backbone_bytes_;
    std::unique_ptr<ModelFile> backbone_;
};

}  // namespace

std::unique_ptr<ModelFile> open_patchcore(const ModelSource& source) {
    ZipArchive archive(source.bytes, source.name);
    return archive.find(header_part) != nullptr ? std::make_unique<PatchCoreFile>(source, std::move(archive)) : nullptr;
}

std::string pack_patchcore(const PatchCoreContents& contents) {
    const std::string header = json_text({{"format", newest_format},
                                          {"backbone", contents.backbone_name},
                                          {"channels", contents.channels},
                                          {"floor", contents.heat.floor},
                                          {"scale", contents.heat.scale}});
    std::map<std::string, std::string_view> parts{
        {header_part, header},
        {backbone_part, contents.backbone},
        {bank_part, {reinterpret_cast<const char*>(contents.bank.data()), contents.bank.size() * sizeof(float)}}};
    for (const auto& [name, content] : contents.attachments) parts.emplace(attachments_folder + name, content);
    return pack_zip("model", parts);
}

}  // namespace sconce
