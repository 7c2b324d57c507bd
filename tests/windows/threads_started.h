/* A 32-bit process under Wine 8 may die of SIGSEGV if it ends while one of its threads is still starting, with or
 * without Sconce. The hosts call this before they end, so that their exit status speaks only of Sconce. */
#pragma once

#include <windows.h>
/* This needs windows.h first. */
#include <tlhelp32.h>

static void wait_until_threads_have_started(void) {
    HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {sizeof entry};
    for (BOOL found = Thread32First(all, &entry); found; found = Thread32Next(all, &entry)) {
        if (entry.th32OwnerProcessID != GetCurrentProcessId()) continue;
        HANDLE thread = OpenThread(THREAD_GET_CONTEXT, FALSE, entry.th32ThreadID);
        CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
        GetThreadContext(thread, &context); /* Wine answers only once that thread runs */
        CloseHandle(thread);
    }
    CloseHandle(all);
}
