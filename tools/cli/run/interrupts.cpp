#include "run/interrupts.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <initializer_list>

namespace sconce::cli {
namespace {

std::atomic<int> received{0};

extern "C" void note_signal(int number) {
    received = number;
    std::signal(SIGINT, SIG_DFL);
}

}  // namespace

Interrupts::Interrupts() {
    received = 0;
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, note_signal);
#ifdef SIGXFSZ
    std::signal(SIGXFSZ, SIG_IGN);  // a file that reaches its limit is then reported as a full disk is
#endif
}

Interrupts::~Interrupts() {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
}

bool Interrupts::came() { return received != 0; }

void Interrupts::pass_on() {
#ifndef _WIN32
    std::signal(received, SIG_DFL);
    std::raise(received);  // has no effect on a container's first process
#endif
    std::_Exit(128 + received);
}

}  // namespace sconce::cli
