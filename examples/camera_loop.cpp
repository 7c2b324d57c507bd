// Plays pictures as a camera would deliver them, and judges each part in a callback: camera_loop MODEL IMAGE...
#include <cstring>
#include <iostream>
#include <sconce/sconce.hpp>

namespace {

void judge(const sconce::Completion& part) {
    std::cout << "part " << part.tag << ": ";
    if (part.status != SCONCE_OK) {
        std::cout << "reject, " << part.message << '\n';  // a part that was not inspected has not passed
    } else if (const auto defects = part.result.regions(); !defects.empty()) {
        std::cout << "reject, the largest defect is a " << defects[0].label << '\n';
    } else {
        std::cout << "pass\n";
    }
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 3) throw std::runtime_error("usage: camera_loop MODEL IMAGE...");
    const sconce::Model model(argv[1], "device=auto;queue=8");

    std::vector<sconce::Request> requests;
    for (int part = 1; part + 1 < argc; ++part) {
        const sconce::Picture exposure(argv[part + 1]);
        sconce_frame frame = exposure.frame();
        frame.tag = static_cast<std::uint64_t>(part);

        // A camera that writes straight into a lent buffer spares this copy. The request keeps the buffer alive.
        const sconce::Buffer buffer = model.lend(frame.planes[0].size);
        frame.planes[0].data =
            std::memcpy(buffer.data(), frame.planes[0].data, static_cast<std::size_t>(buffer.size()));
        requests.push_back(model.submit(frame, std::chrono::seconds(30), judge));
    }
    for (const sconce::Request& request : requests) request.wait();
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
