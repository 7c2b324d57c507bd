#pragma once

namespace sconce::cli {

/// While it lives, Ctrl-C and SIGTERM only ask the run to stop. A second Ctrl-C ends the process at once.
class Interrupts {
public:
    Interrupts();
    ~Interrupts();
    Interrupts(const Interrupts&) = delete;
    Interrupts& operator=(const Interrupts&) = delete;

    static bool came();

    /// Ends the process as the signal would have, so that the shell or the scheduler sees why.
    [[noreturn]] static void pass_on();
};

/// Thrown in place of a row for an input that the interrupt cut short.
struct Interrupted {};

}  // namespace sconce::cli
