#include "run/outputs.hpp"

#include "base/text.hpp"
#include "console/json.hpp"
#include "files/fingerprint.hpp"
#include "files/npy.hpp"
#include "files/paths.hpp"
#include "files/writing.hpp"

namespace sconce::cli {
namespace {

/// File systems allow 255 bytes for each part, and an output's ending needs some of them.
std::string short_enough(const std::string& name) {
    constexpr std::size_t longest = 235;
    std::string kept;
    for (std::size_t start = 0, end = 0; start < name.size(); start = end) {
        end = std::min(name.find('/', start + 1), name.size());
        const std::string part = name.substr(start, end - start);
        std::size_t cut = longest - 17;
        while (cut < part.size() && (part[cut] & 0xC0) == 0x80) --cut;
        kept += part.size() <= longest ? part : part.substr(0, cut) + '-' + hexadecimal(fingerprint(part));
    }
    return kept;
}

class OutputPaths {
public:
    OutputPaths(const RunFlags& flags, const std::string& name)
        : folder_(to_path(flags.out)), name_(short_enough(name)) {}

    /// Notes an output's path in `field`, makes its folder, and returns where to write it.
    fs::path place(Json& field, const char* kind, const std::string& ending) const {
        const std::string relative = kind + ('/' + name_) + ending;
        field = relative;
        fs::path path = folder_ / to_path(relative);
        make_folders(path.parent_path());
        return path;
    }

private:
    fs::path folder_;
    std::string name_;
};

std::string numbered(std::size_t index, const char* ending) { return '.' + std::to_string(index) + ending; }

void write_box_masks(Json& boxes, const Result& result, const OutputPaths& writer) {
    for (std::uint32_t i = 0; i < boxes.size(); ++i) {
        if (auto mask = sized<sconce_box_mask>(); sconce_result_box_mask(result.handle(), i, &mask) == SCONCE_OK)
            result.save_box_mask(i, path_text(writer.place(boxes[i]["mask"], "masks", numbered(i, ".png"))));
    }
}

/// The last stage's is the row's own mask. The library writes no PNG of the others.
void write_earlier_stages_masks(Json& row, const Result& result, const Json& stages, const OutputPaths& writer) {
    std::vector<std::pair<std::uint32_t, sconce_mask>> masks;
    for (std::uint32_t i = 0; i < stages.size(); ++i) {
        if (auto mask = sized<sconce_mask>(); sconce_result_stage_mask(result.handle(), i, &mask) == SCONCE_OK)
            masks.emplace_back(i, mask);
    }
    if (masks.empty()) return;
    row["mask_stage"] = stages[masks.back().first].at("name");
    masks.pop_back();
    for (const auto& [stage, mask] : masks) {
        auto ids = sized<sconce_tensor>();
        ids.type = mask.bytes_per_pixel == 1 ? SCONCE_TYPE_UINT8 : SCONCE_TYPE_INT16;
        ids.rank = 2;
        ids.shape[0] = mask.height;
        ids.shape[1] = mask.width;
        ids.size = std::uint64_t{mask.width} * mask.height * mask.bytes_per_pixel;
        ids.data = mask.data;
        Json& entry = row["stage_masks"].emplace_back(Json{{"stage", stages[stage].at("name")}});
        write_npy(writer.place(entry["file"], "stage_masks", numbered(stage, ".npy")), ids);
    }
}

}  // namespace

void write_outputs(Json& row, const Result& result, const sconce_frame* frame, const Json& description,
                   const RunFlags& flags) {
    const OutputPaths writer(flags, row["name"]);
    if (row.contains("boxes")) write_box_masks(row["boxes"], result, writer);
    if (row.contains("tensors")) {
        // Files go by number, because a tensor's name is the model's own text and could be any path.
        const std::vector<sconce_tensor> tensors = result.tensors();
        for (std::size_t i = 0; i < tensors.size(); ++i)
            write_npy(writer.place(row["tensors"][i]["file"], "tensors", numbered(i, ".npy")), tensors[i]);
    }
    if (result.has_mask()) result.save_mask(path_text(writer.place(row["mask"], "masks", ".png")));
    if (description.contains("stages")) write_earlier_stages_masks(row, result, description["stages"], writer);
    if (result.has_heat_map()) write_npy(writer.place(row["heat_map"], "heat_maps", ".npy"), result.heat_map());
    if (auto map = sized<sconce_tensor>(); sconce_result_probabilities(result.handle(), &map) == SCONCE_OK)
        write_npy(writer.place(row["probabilities"], "probabilities", ".npy"), map);
    if (flags.dump_input) write_npy(writer.place(row["input"], "inputs", ".npy"), result.input());
    if (flags.overlays && result.info().task != SCONCE_TASK_RAW)
        result.save_overlay(*frame, path_text(writer.place(row["overlay"], "overlays", ".png")));
}

}  // namespace sconce::cli
