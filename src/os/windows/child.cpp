#include "os/child.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/error.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "os/windows/win32.hpp"

namespace sconce::os {
namespace {

constexpr DWORD pipe_bytes = 1 << 20;

/// A handle has 32 bits that count, in a process of either width.
std::uint64_t number_of(HANDLE handle) { return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(handle)); }
HANDLE handle_of(std::uint64_t number) { return reinterpret_cast<HANDLE>(static_cast<std::uintptr_t>(number)); }

std::size_t read_pipe(HANDLE pipe, char* target, std::size_t capacity) {
    DWORD count = 0;
    return ReadFile(pipe, target, static_cast<DWORD>(capacity), &count, nullptr) != 0 ? count : 0;
}

/// The child's end, and ours. Only a named pipe can be written with a time limit. It has room for one client, and we
/// are that client before anyone else can be, or this fails.
std::pair<Handle, Handle> pipe_to_child() {
    static std::atomic<std::uint64_t> serial{0};
    const std::wstring name =
        to_path(cat(R"(\\.\pipe\sconce-)", GetCurrentProcessId(), '-', GetTickCount64(), '-', ++serial)).native();
    Handle ours = owned(CreateNamedPipeW(name.c_str(),
                                         PIPE_ACCESS_OUTBOUND | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                         PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, pipe_bytes, 0, 0, nullptr));
    if (!ours) return {owned(nullptr), owned(nullptr)};
    return {owned(CreateFileW(name.c_str(), GENERIC_READ, 0, nullptr, OPEN_EXISTING, 0, nullptr)), std::move(ours)};
}

class Process final : public Child {
public:
    explicit Process(const std::filesystem::path& program) {
        const auto require = [&](bool worked) {
            const DWORD error = GetLastError();
            if (!worked) fail(SCONCE_ERROR_ENGINE, "cannot start ", to_utf8(program), ": ", error_text(error));
        };
        // Windows would start it all the same, and show a dialog that waits for a click.
        if (const std::vector<std::string> needs = unmet_needs({program}); !needs.empty())
            fail(SCONCE_ERROR_ENGINE, "cannot start ", to_utf8(program), ": ", join(needs, "; "));
        Handle child_reads = owned(nullptr);
        std::tie(child_reads, writing_) = pipe_to_child();
        require(child_reads != nullptr);
        std::array<HANDLE, 2> ends{};
        require(CreatePipe(&ends[0], &ends[1], nullptr, pipe_bytes) != 0);
        reading_ = owned(ends[0]);
        const Handle child_writes = owned(ends[1]);
        written_ = owned(CreateEventW(nullptr, TRUE, FALSE, nullptr));
        require(written_ != nullptr);

        // The job ends the child when the last handle to it closes, as it does however the host ends.
        job_ = owned(CreateJobObjectW(nullptr, nullptr));
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        require(job_ &&
                SetInformationJobObject(job_.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits) != 0);

        // The child inherits these two handles alone, and does not keep the host's current folder from being removed.
        std::array<HANDLE, 2> inherited{child_reads.get(), child_writes.get()};
        for (HANDLE end : inherited) require(SetHandleInformation(end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) != 0);
        SIZE_T size = 0;
        InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
        std::vector<std::byte> attributes(size);
        STARTUPINFOEXW startup{};
        startup.StartupInfo.cb = sizeof startup;
        startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
        require(InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) != 0);
        const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)> deleted(
            startup.lpAttributeList, &DeleteProcThreadAttributeList);
        require(UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                          static_cast<void*>(inherited.data()), sizeof inherited, nullptr,
                                          nullptr) != 0);

        std::wstring line =
            to_path(cat("sconce-worker ", number_of(inherited[0]) << 32 | number_of(inherited[1]))).native();
        PROCESS_INFORMATION started{};
        require(CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE,
                               CREATE_NO_WINDOW | CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT, nullptr,
                               program.parent_path().c_str(), &startup.StartupInfo, &started) != 0);
        process_ = owned(started.hProcess);
        const Handle thread = owned(started.hThread);
        // If it cannot join the job, it still ends when its pipe does.
        AssignProcessToJobObject(job_.get(), process_.get());
        ResumeThread(thread.get());
    }

    std::uint32_t id() const override { return GetProcessId(process_.get()); }
    std::size_t read(char* target, std::size_t capacity) override {
        return read_pipe(reading_.get(), target, capacity);
    }

    std::uint64_t grant(const Mapping& mapping) override {
        HANDLE theirs = nullptr;
        DuplicateHandle(GetCurrentProcess(), handle_of(mapping.section()), process_.get(), &theirs, FILE_MAP_WRITE,
                        FALSE, 0);
        return number_of(theirs);
    }

    bool write(std::string_view bytes, std::optional<std::uint64_t> /*granted*/) override {
        for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
            OVERLAPPED pending{};
            pending.hEvent = written_.get();
            const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), pipe_bytes));
            if (WriteFile(writing_.get(), bytes.data(), size, nullptr, &pending) == 0 &&
                GetLastError() != ERROR_IO_PENDING)
                return true;
            const bool in_time = WaitForSingleObject(written_.get(), write_timeout_ms) == WAIT_OBJECT_0;
            if (!in_time) CancelIoEx(writing_.get(), &pending);
            if (GetOverlappedResult(writing_.get(), &pending, &count, TRUE) == 0) return in_time;
        }
        return true;
    }

    void kill() override { TerminateProcess(process_.get(), 1); }

    ExitStatus wait() override {
        DWORD code = 0;
        WaitForSingleObject(process_.get(), INFINITE);
        GetExitCodeProcess(process_.get(), &code);
        // Task Manager and taskkill give 1, and .NET's Kill gives -1. An exception gives its own code.
        std::array<char, 8> digits{};
        const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
        return {code == 1 || code == UINT32_MAX,
                cat("exit code 0x", std::string_view(digits.data(), static_cast<std::size_t>(end - digits.data())))};
    }

private:
    Handle reading_ = owned(nullptr), writing_ = owned(nullptr), written_ = owned(nullptr);
    Handle job_ = owned(nullptr), process_ = owned(nullptr);
};

class Pipes final : public Parent {
public:
    Pipes(HANDLE reading, HANDLE writing) : reading_(reading), writing_(writing) {}

    std::size_t read(char* target, std::size_t capacity) override { return read_pipe(reading_, target, capacity); }
    bool write(std::string_view bytes) override {
        DWORD count = 0;
        return WriteFile(writing_, bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr) != 0;
    }

    std::shared_ptr<std::byte> map(std::uint64_t granted, std::uint64_t offset, std::uint64_t size) override {
        const Handle section = owned(handle_of(granted));
        void* address = MapViewOfFile(section.get(), FILE_MAP_WRITE, static_cast<DWORD>(offset >> 32),
                                      static_cast<DWORD>(offset), static_cast<SIZE_T>(size));
        const DWORD error = GetLastError();
        if (address == nullptr)
            fail(SCONCE_ERROR_OUT_OF_MEMORY, "the worker cannot map ", size_text(size), ": ", error_text(error));
        return {static_cast<std::byte*>(address), [](std::byte* data) { UnmapViewOfFile(data); }};
    }

private:
    HANDLE reading_, writing_;
};

}  // namespace

std::unique_ptr<Child> start_child(const std::filesystem::path& program) { return std::make_unique<Process>(program); }

std::unique_ptr<Parent> join_parent(std::string_view argument) {
    std::uint64_t both = 0;
    std::from_chars(argument.data(), argument.data() + argument.size(), both);
    HANDLE reading = handle_of(both >> 32);
    HANDLE writing = handle_of(both & UINT32_MAX);
    if (GetFileType(reading) != FILE_TYPE_PIPE || GetFileType(writing) != FILE_TYPE_PIPE) return nullptr;
    // A dialog about a crash would keep the process, and its requests, waiting for a click.
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    // What a library loads by bare name then comes from the worker's own folder or the system's.
    SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    return std::make_unique<Pipes>(reading, writing);
}

}  // namespace sconce::os
