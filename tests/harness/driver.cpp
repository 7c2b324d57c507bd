// Lends the public API to the Python tests, from a process that has no PyTorch of its own and can be sanitised.
// Each message, in either direction, is a line of JSON and then as many bytes as its "payload" says.
#include <cstring>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <sconce/sconce.hpp>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

namespace {

using nlohmann::json;

class Driver {
public:
    void serve() {
        for (std::string line; std::getline(std::cin, line);) {
            const json call = json::parse(line);
            in_ = std::vector<char>(call["payload"].get<std::size_t>());  // exact, so that a sanitizer sees overruns
            std::cin.read(in_.data(), std::ssize(in_));
            out_.clear();
            json reply;
            try {
                reply["value"] = answer(call);
            } catch (const sconce::Exception& error) {
                reply = {{"status", sconce_status_name(error.status())}, {"error", error.what()}};
            }
            reply["payload"] = out_.size();
            std::cout << reply.dump(-1, ' ', true, json::error_handler_t::replace) << '\n' << out_ << std::flush;
        }
    }

private:
    json answer(const json& call) {
        const std::string verb = call["verb"];
        if (verb == "about") return json::parse(sconce::build_info());
        if (verb == "decode") return decode(call);
        const int id = call["model"];
        detailed_ = call.value("detailed", false);
        if (verb == "close") return webs_.erase(id) + models_.erase(id);
        if (verb == "open") {
            return json::parse(models_.try_emplace(id, call["path"], call["options"]).first->second.describe());
        }
        const sconce::Model& model = models_.at(id);
        if (verb == "tensors") return to_json(model.run_tensors(tensors(call["tensors"])));
        if (verb == "encoded") return to_json(model.run_encoded(in_.data(), in_.size()));
        if (verb == "web") return webs_.insert_or_assign(id, sconce::Web(model, call["first_row"])).second;
        if (verb == "flush") return to_json(webs_.at(id).flush());
        if (verb == "swap") return model.swap_to(call["path"], call["options"]), json();
        if (verb == "self_check") return model.self_check(), json();
        if (verb == "usage") {
            const sconce_statistics usage = model.statistics();
            return {{"pinned", usage.pinned_bytes}, {"pool", usage.pool_bytes}, {"worker", model.health().worker_id}};
        }
        return run(model, call);
    }

    json decode(const json& call) {
        const sconce::Picture picture(call["path"], call["flags"]);
        const sconce_frame& frame = picture.frame();
        const bool grey = frame.pixel_format >> 24 == 1;
        const std::uint32_t bits = (frame.pixel_format >> 16 & 0xFF) / (grey ? 1 : 3);
        const std::int32_t type =
            bits == 32 ? SCONCE_TYPE_FLOAT32 : (bits == 16 ? SCONCE_TYPE_INT16 : SCONCE_TYPE_UINT8);
        return array(frame.planes[0].data, frame.planes[0].size, type, {frame.height, frame.width, grey ? 1 : 3});
    }

    json run(const sconce::Model& model, const json& call) {
        std::optional<sconce::Buffer> lent;
        const char* pixels = in_.data();
        if (call["lent"]) {
            pixels = static_cast<char*>(std::memcpy(lent.emplace(model.lend(in_.size())).data(), pixels, in_.size()));
        }
        std::vector<sconce_frame> frames;
        for (const json& given : call["frames"]) {
            sconce_frame& frame = frames.emplace_back(sconce::frame(pixels, given["size"], given["width"],
                                                                    given["height"], given["format"], given["stride"]));
            frame.roi = {given["roi"][0], given["roi"][1], given["roi"][2], given["roi"][3]};
            frame.significant_bits = given["significant_bits"];
            for (int plane = 0; plane < given["planes"]; ++plane, pixels += frame.planes[0].size) {
                frame.planes[plane] = {pixels, frame.planes[0].size, frame.planes[0].stride};
            }
        }
        // Each frame is followed by its reference.
        std::vector<sconce_frame> pairs;
        if (call.value("paired", false)) pairs.swap(frames);
        for (std::size_t i = 0; i < pairs.size(); i += 2) frames.emplace_back(pairs[i]).reference = &pairs.at(i + 1);
        if (call["verb"] == "push") return json::array({to_json(webs_.at(call["model"]).push(frames.at(0)))});
        if (call["verb"] == "submit") return submit_each(model, frames);
        json results = json::array();
        for (const sconce::Result& result : model.run(frames)) results.push_back(to_json(result));
        return results;
    }

    json submit_each(const sconce::Model& model, const std::vector<sconce_frame>& frames) {
        std::vector<sconce::Request> requests;
        requests.reserve(frames.size());
        for (const sconce_frame& frame : frames) requests.push_back(model.submit(frame));
        json results = json::array();
        for (const sconce::Request& request : requests) {
            try {
                results.push_back(to_json(request.wait()));
            } catch (const sconce::Exception& error) {
                results.push_back({{"error", error.what()}});
            }
        }
        return results;
    }

    std::vector<sconce_tensor> tensors(const json& list) const {
        std::vector<sconce_tensor> inputs;
        const char* data = in_.data();
        for (const json& given : list) {
            sconce_tensor& tensor = inputs.emplace_back(sconce::sized<sconce_tensor>());
            tensor.type = given["type"];
            for (const json& size : given["shape"]) tensor.shape[tensor.rank++] = size;
            tensor.size = given["size"];
            tensor.data = data;
            data += tensor.size;
        }
        return inputs;
    }

    json array(const void* data, std::uint64_t size, int type, const std::vector<std::int64_t>& shape) {
        json place{{"offset", out_.size()}, {"type", type}, {"shape", shape}};
        if (size > 0) out_.append(static_cast<const char*>(data), size);
        return place;
    }

    static json to_json(const std::vector<sconce_item>& items) {
        json list = json::array();
        for (const sconce_item& item : items) {
            list.push_back({{"id", item.id},
                            {"label", item.label},
                            {"score", item.score},
                            {"bounds", {item.x, item.y, item.width, item.height}},
                            {"area", item.area}});
        }
        return list;
    }

    json to_json(const sconce_tensor& tensor) {
        return array(tensor.data, tensor.size, tensor.type, {tensor.shape, tensor.shape + tensor.rank});
    }

    json to_json(const sconce_mask& mask) {
        return array(mask.data, std::uint64_t{mask.width} * mask.height * mask.bytes_per_pixel,
                     mask.bytes_per_pixel == 1 ? SCONCE_TYPE_UINT8 : SCONCE_TYPE_INT16, {mask.height, mask.width});
    }

    void add_details(const sconce::Result& result, json& parts) {
        parts["json"] = json::parse(result.json());
        parts["engine"] = result.info().engine;
        parts["network_ms"] = result.info().network_ms;
        const auto add_family = [&](const char* name, const std::vector<sconce_item>& items) {
            for (std::size_t i = 0; i < items.size(); ++i) {
                parts[name][i].update({{"stage", items[i].stage},
                                       {"parent", {items[i].parent_list, items[i].parent}},
                                       {"row", items[i].row}});
            }
        };
        if (parts.contains("classes")) add_family("classes", result.classes());
        if (parts.contains("boxes")) add_family("boxes", result.boxes());
        if (parts.contains("regions")) add_family("regions", result.regions());
        for (std::uint32_t i = 0; parts.contains("regions") && i < parts["regions"].size(); ++i) {
            const sconce_shape shape = result.shape(i);
            parts["regions"][i].update(
                {{"centroid", {shape.centroid_x, shape.centroid_y}},
                 {"rotated", {shape.center_x, shape.center_y, shape.length, shape.breadth, shape.angle}},
                 {"contour", result.contour(i)}});
        }
        parts["stage_masks"] = json::array();
        auto mask = sconce::sized<sconce_mask>();
        for (std::uint32_t stage = 0;; ++stage) {
            const sconce_status status = sconce_result_stage_mask(result.handle(), stage, &mask);
            if (status == SCONCE_ERROR_ARGUMENT) return;
            parts["stage_masks"].push_back(status == SCONCE_OK ? to_json(mask) : json());
        }
    }

    static void add_turns_and_points(const sconce::Result& result, json& boxes) {
        for (std::uint32_t i = 0; i < boxes.size(); ++i) {
            auto box = sconce::sized<sconce_rotated_box>();
            if (sconce_result_rotated_box(result.handle(), i, &box) == SCONCE_OK)
                boxes[i]["rotated"] = {box.center_x, box.center_y, box.width, box.height, box.angle};
            std::uint32_t count = 0;
            if (sconce_result_copy_keypoints(result.handle(), i, nullptr, 0, &count) != SCONCE_ERROR_NOT_COMPUTED)
                boxes[i]["keypoints"] = result.keypoints(i);
        }
    }

    json to_json(const sconce::Result& result) {
        json parts = json::object();
        if (result.has(SCONCE_LIST_CLASSES)) parts["classes"] = to_json(result.classes());
        if (result.has(SCONCE_LIST_REGIONS)) parts["regions"] = to_json(result.regions());
        if (result.has(SCONCE_LIST_BOXES)) parts["boxes"] = to_json(result.boxes());
        for (std::uint32_t i = 0; result.has_box_masks() && i < parts["boxes"].size(); ++i) {
            const auto [size, reserved, bounds, data] = result.box_mask(i);
            json& mask = parts["boxes"][i]["mask"] = array(data, std::uint64_t{bounds.width} * bounds.height,
                                                           SCONCE_TYPE_UINT8, {bounds.height, bounds.width});
            mask["origin"] = {bounds.x, bounds.y};
        }
        if (parts.contains("boxes")) add_turns_and_points(result, parts["boxes"]);
        if (result.info().task == SCONCE_TASK_ANOMALY) parts["anomaly_score"] = result.anomaly_score();
        if (result.has_heat_map()) parts["heat_map"] = to_json(result.heat_map());
        auto planes = sconce::sized<sconce_tensor>();
        if (sconce_result_probabilities(result.handle(), &planes) == SCONCE_OK)
            parts["probabilities"] = to_json(planes);
        if (result.has_mask()) parts["mask"] = to_json(result.mask());
        if (detailed_) add_details(result, parts);
        if (!result.has(SCONCE_LIST_TENSORS)) return parts;
        parts["tensors"] = json::array();
        for (const sconce_tensor& tensor : result.tensors()) {
            parts["tensors"].emplace_back(to_json(tensor))["name"] = tensor.name;
        }
        return parts;
    }

    std::map<int, sconce::Model> models_;
    std::map<int, sconce::Web> webs_;
    bool detailed_ = false;
    std::vector<char> in_;
    std::string out_;
};

}  // namespace

int main() try {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    std::ios::sync_with_stdio(false);
    Driver().serve();
    return 0;
} catch (const std::exception& error) {
    std::cerr << "driver: " << error.what() << '\n';
    return 1;
}
