// Writes to a copy of itself as the front library writes to its worker, and prints what came of it and how many seconds
// it took. The argument says what the copy does: "reads" all, "stalls", or stalls and "is_killed".
#include <windows.h>

#include <chrono>
#include <iostream>
#include <thread>

#include "os/child.hpp"
#include "os/library.hpp"

namespace {

using namespace sconce;

/// Several times what the pipe holds.
constexpr std::size_t message_bytes = 5'000'001;

std::string message(char first) {
    std::string bytes(message_bytes, first);
    for (std::size_t i = 1; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i % 251);
    return bytes;
}

void be_child(os::Parent& parent) {
    std::string bytes(message_bytes, '\0');
    std::size_t count = parent.read(bytes.data(), 1);
    if (bytes[0] != 'r') Sleep(INFINITE);
    while (count < bytes.size())
        count += parent.read(&bytes[count], std::min<std::size_t>(bytes.size() - count, 70000));
    parent.write(bytes == message('r') ? "intact" : "changed");
}

void be_parent(const std::string& mode) {
    const auto child = os::start_child(os::own_folder() / "pipes.exe");
    const std::string bytes = message(mode.at(0));
    const auto start = std::chrono::steady_clock::now();
    const std::jthread killer([&] {
        if (mode != "is_killed") return;
        Sleep(1000);
        child->kill();
    });
    const bool in_time = child->write(bytes, std::nullopt);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::string answer(16, '\0');
    answer.resize(in_time ? child->read(answer.data(), answer.size()) : 0);
    std::cout << (in_time ? "written" : "late") << ' ' << (answer.empty() ? "unanswered" : answer) << ' '
              << taken.count() << '\n';
    child->kill();
    child->wait();
}

}  // namespace

int main(int count, char** arguments) try {
    if (count != 2) return 2;
    if (const auto parent = os::join_parent(arguments[1])) {
        be_child(*parent);
    } else {
        be_parent(arguments[1]);
    }
    return 0;
} catch (const std::exception& error) {
    std::cout << error.what() << '\n';
    return 1;
}
