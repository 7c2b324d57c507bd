#include "os/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "os/file.hpp"

namespace sconce::os {
namespace {

constexpr int inherited_socket = 3;

class Descriptor {
public:
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0) close(number_);
    }

    int get() const { return number_; }

private:
    int number_;
};

/// The host's signals may interrupt any call.
template <class Call>
auto uninterrupted(const Call& call) {
    for (;;) {
        const auto result = call();
        if (result >= 0 || errno != EINTR) return result;
    }
}

/// One piece of bytes, with room for one descriptor.
struct SocketMessage {
    SocketMessage(const char* bytes, std::size_t size) : piece{const_cast<char*>(bytes), size} {
        header.msg_iov = &piece;
        header.msg_iovlen = 1;
    }

    cmsghdr* add_control() {
        header.msg_control = control.data();
        header.msg_controllen = control.size();
        return CMSG_FIRSTHDR(&header);
    }

    iovec piece;
    msghdr header{};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
};

std::string reason(int code) { return std::generic_category().message(code); }

class Process final : public Child {
public:
    explicit Process(const std::filesystem::path& program);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    ~Process() override {
        if (reaped_) return;
        kill();
        uninterrupted([&] { return waitpid(id_, nullptr, 0); });
    }

    std::uint32_t id() const override { return static_cast<std::uint32_t>(id_); }
    std::uint64_t grant(const Mapping& mapping) override { return mapping.section(); }

    std::size_t read(char* target, std::size_t capacity) override {
        const ssize_t count = uninterrupted([&] { return recv(socket_.get(), target, capacity, 0); });
        return count > 0 ? static_cast<std::size_t>(count) : 0;
    }

    bool write(std::string_view bytes, std::optional<std::uint64_t> granted) override {
        while (!bytes.empty()) {
            SocketMessage message(bytes.data(), bytes.size());
            if (granted) {
                const auto section = static_cast<int>(*granted);
                cmsghdr* control = message.add_control();
                control->cmsg_len = CMSG_LEN(sizeof section);
                control->cmsg_level = SOL_SOCKET;
                control->cmsg_type = SCM_RIGHTS;
                std::memcpy(CMSG_DATA(control), &section, sizeof section);
            }
            const ssize_t sent = sendmsg(socket_.get(), &message.header, MSG_NOSIGNAL | MSG_DONTWAIT);
            if (sent >= 0) {
                bytes.remove_prefix(static_cast<std::size_t>(sent));
                granted.reset();
                continue;
            }
            if (errno == EPIPE || errno == ECONNRESET) return true;
            pollfd room{socket_.get(), POLLOUT, 0};
            if (errno != EAGAIN || uninterrupted([&] { return poll(&room, 1, write_timeout_ms); }) <= 0) return false;
        }
        return true;
    }

    void kill() override {
        const std::lock_guard lock(mutex_);
        // A host that reaps every child may have freed the id, which a pidfd never mistakes for a later process.
        if (handle_.get() >= 0) {
            syscall(SYS_pidfd_send_signal, handle_.get(), SIGKILL, nullptr, 0);
        } else if (!killed_) {
            ::kill(id_, SIGKILL);
        }
        killed_ = true;
        shutdown(socket_.get(), SHUT_RDWR);
    }

    ExitStatus wait() override {
        int status = 0;
        reaped_ = true;
        if (uninterrupted([&] { return waitpid(id_, &status, 0); }) < 0)
            return {false, "the host's SIGCHLD handling took its exit status"};
        if (!WIFSIGNALED(status)) return {false, cat("exit status ", WEXITSTATUS(status))};
        const int number = WTERMSIG(status);
        const char* name = sigabbrev_np(number);
        return {number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP,
                cat("signal ", number, name != nullptr ? cat(", SIG", name) : "")};
    }

private:
    pid_t id_ = 0;
    Descriptor socket_{-1}, handle_{-1};
    std::mutex mutex_;
    bool killed_ = false, reaped_ = false;
};

class Socket final : public Parent {
public:
    std::size_t read(char* target, std::size_t capacity) override {
        SocketMessage message(target, capacity);
        message.add_control();
        const ssize_t count =
            uninterrupted([&] { return recvmsg(inherited_socket, &message.header, MSG_CMSG_CLOEXEC); });
        if (count <= 0) return 0;
        // A descriptor that found no room still takes its place in the order.
        int section = -1;
        const cmsghdr* control = CMSG_FIRSTHDR(&message.header);
        if (control != nullptr) std::memcpy(&section, CMSG_DATA(control), sizeof section);
        if (control != nullptr || (message.header.msg_flags & MSG_CTRUNC) != 0) sections_.emplace_back(section);
        return static_cast<std::size_t>(count);
    }

    bool write(std::string_view bytes) override {
        while (!bytes.empty()) {
            const ssize_t sent =
                uninterrupted([&] { return send(inherited_socket, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
            if (sent < 0) return false;
            bytes.remove_prefix(static_cast<std::size_t>(sent));
        }
        return true;
    }

    std::shared_ptr<std::byte> map(std::uint64_t /*granted*/, std::uint64_t offset, std::uint64_t size) override {
        if (sections_.empty()) fail(SCONCE_ERROR_INTERNAL, "a buffer came without its descriptor");
        const Descriptor section = std::move(sections_.front());
        sections_.pop_front();
        void* address =
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, section.get(), static_cast<off_t>(offset));
        if (address == MAP_FAILED)
            fail(SCONCE_ERROR_OUT_OF_MEMORY, "the worker cannot map ", size_text(size), ": ", reason(errno));
        return {static_cast<std::byte*>(address), [size](std::byte* data) { munmap(data, size); }};
    }

private:
    std::deque<Descriptor> sections_;
};

/// What the host preloads, such as a LibTorch of its own, is what the child is there to be free of.
std::vector<char*> environment_for_child() {
    std::vector<char*> entries;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) entries.push_back(*entry);
    }
    entries.push_back(nullptr);
    return entries;
}

/// The child gets the socket, stderr, and none of the host's other descriptors or signal settings. In a session of
/// its own, it does not die of a Ctrl-C that the host means to handle.
int spawn(const std::filesystem::path& program, int socket, pid_t& id) {
    std::string name = program.native();
    std::string parent = cat(getpid());
    const std::array<char*, 3> arguments{name.data(), parent.data(), nullptr};
    const std::vector<char*> environment = environment_for_child();

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int code = 0;
    const auto step = [&](int outcome) { code = code != 0 ? code : outcome; };
    step(posix_spawn_file_actions_adddup2(&files, socket, inherited_socket));
    step(posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
    step(posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0));
    // Where the host has closed its stderr, that number may by now be this very socket.
    if (fcntl(STDERR_FILENO, F_GETFD) != 0)
        step(posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0));
    step(posix_spawn_file_actions_addclosefrom_np(&files, inherited_socket + 1));
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&settings, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&settings, &signals);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    if (code == 0) code = posix_spawn(&id, name.c_str(), &files, &settings, arguments.data(), environment.data());
    posix_spawnattr_destroy(&settings);
    posix_spawn_file_actions_destroy(&files);
    return code;
}

/// A host without a console may have 0 to 2 free, and its own printing must not land in the socket.
Descriptor above_the_standard_streams(Descriptor given) {
    return given.get() > STDERR_FILENO ? std::move(given)
                                       : Descriptor(fcntl(given.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

Process::Process(const std::filesystem::path& program) {
    const auto refuse = [&](int code) {
        fail(code == ENOMEM || code == EAGAIN ? SCONCE_ERROR_OUT_OF_MEMORY : SCONCE_ERROR_ENGINE, "cannot start ",
             program.native(), ": ", reason(code));
    };
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse(errno);
    socket_ = above_the_standard_streams(Descriptor(ends[0]));
    const Descriptor theirs(ends[1]);
    if (socket_.get() < 0) refuse(EMFILE);
    if (const int code = spawn(program, theirs.get(), id_); code != 0) refuse(code);
    handle_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, id_, 0)));
}

}  // namespace

std::unique_ptr<Child> start_child(const std::filesystem::path& program) { return std::make_unique<Process>(program); }

std::unique_ptr<Parent> join_parent(std::string_view argument) {
    // The end of the stream is not enough: the host's forks keep it open, and a stopped process reads nothing.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (argument != cat(getppid()) || fcntl(inherited_socket, F_SETFD, FD_CLOEXEC) != 0) return nullptr;
    std::signal(SIGPIPE, SIG_IGN);  // stderr may be a pipe that no one reads any more
    // When memory runs out, the system should pick the process that can be started again.
    if (const File score = open_file("/proc/self/oom_score_adj", true)) std::fputs("500", score.get());
    return std::make_unique<Socket>();
}

}  // namespace sconce::os
