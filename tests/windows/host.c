/* A C host for Windows. Its arguments are steps, each with two values, and it prints a line for each:
 *
 *     load DLL -            open MODEL OPTIONS     run IMAGE MASK      lend IMAGE MASK     kill - -
 *     about - -             doctor MODEL OPTIONS   lock FILE -         plugin DLL -        wait - -
 *
 * run and lend write the mask's bytes, the second from a frame in a lent buffer and through a callback. */
#include <sconce/sconce.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

#include "threads_started.h"

#define TRY(call)                                 \
    do {                                          \
        const sconce_status status_ = (call);     \
        if (status_ != SCONCE_OK) return status_; \
    } while (0)

static sconce_model model;
static char text[1 << 16];

typedef struct Awaited {
    HANDLE event;
    sconce_status status;
    sconce_result result;
} Awaited;

static void SCONCE_CALL completed(void* user, uint64_t tag, sconce_status status, sconce_result result,
                                  const char* message) {
    Awaited* awaited = user;
    (void)message;
    awaited->status = tag == UINT64_MAX - 1 ? status : SCONCE_ERROR_INTERNAL;
    awaited->result = result;
    SetEvent(awaited->event);
}

static sconce_status run_lent(sconce_frame frame, sconce_result* result) {
    Awaited awaited = {CreateEventW(NULL, TRUE, FALSE, NULL), SCONCE_OK, NULL};
    const sconce_submission submission = {sizeof submission, 0, 0, completed, &awaited};
    /* Lent once, so that it has to outlive a worker. */
    static sconce_buffer buffer;
    static void* data;
    if (buffer == NULL) TRY(sconce_lend(model, frame.planes[0].size, &buffer, &data));
    frame.planes[0].data = memcpy(data, frame.planes[0].data, (size_t)frame.planes[0].size);
    frame.tag = UINT64_MAX - 1;
    TRY(sconce_submit(model, &frame, &submission, NULL));
    WaitForSingleObject(awaited.event, INFINITE);
    CloseHandle(awaited.event);
    *result = awaited.result;
    return awaited.status;
}

static sconce_status run(const char* image, const wchar_t* target, int lent) {
    sconce_buffer pixels = NULL;
    sconce_result result = NULL;
    sconce_frame frame = {sizeof frame};
    sconce_mask mask = {sizeof mask};
    sconce_item region = {sizeof region};
    TRY(sconce_decode_file(image, 0, &pixels, &frame));
    TRY(lent ? run_lent(frame, &result) : sconce_run(model, &frame, &result));
    TRY(sconce_result_mask(result, &mask));
    TRY(sconce_result_item(result, SCONCE_LIST_REGIONS, 0, &region));
    snprintf(text, sizeof text, "%s %u", region.label, (unsigned)region.area);
    FILE* file = _wfopen(target, L"wb");
    fwrite(mask.data, mask.width, mask.height, file);
    fclose(file);
    TRY(sconce_release(pixels));
    return sconce_release(result);
}

/* As Task Manager does. Returns once Sconce has noticed. */
static sconce_status kill_worker(void) {
    sconce_health health = {sizeof health};
    TRY(sconce_get_health(model, &health));
    const uint32_t before = health.restarts;
    HANDLE worker = OpenProcess(PROCESS_TERMINATE, FALSE, health.worker_id);
    if (!TerminateProcess(worker, 1)) return SCONCE_ERROR_INTERNAL;
    CloseHandle(worker);
    while (health.restarts == before) {
        Sleep(10);
        TRY(sconce_get_health(model, &health));
    }
    snprintf(text, sizeof text, "%s", sconce_status_name(health.last_fault));
    return SCONCE_OK;
}

static sconce_status step(wchar_t** words) {
    char first[4096];
    char second[4096];
    sconce_buffer buffer = NULL;
    const char* json = NULL;
    WideCharToMultiByte(CP_UTF8, 0, words[1], -1, first, sizeof first, NULL, NULL);
    WideCharToMultiByte(CP_UTF8, 0, words[2], -1, second, sizeof second, NULL, NULL);
    if (wcscmp(words[0], L"run") == 0 || wcscmp(words[0], L"lend") == 0)
        return run(first, words[2], words[0][0] == L'l');
    if (wcscmp(words[0], L"kill") == 0) return kill_worker();
    if (wcscmp(words[0], L"wait") == 0) return getchar() == EOF ? SCONCE_ERROR_FILE : SCONCE_OK;
    if (wcscmp(words[0], L"about") == 0) return sconce_build_info(text, sizeof text, NULL);
    if (wcscmp(words[0], L"open") == 0) {
        TRY(sconce_open(first, second, &model));
        return sconce_describe(model, text, sizeof text, NULL);
    }
    if (wcscmp(words[0], L"doctor") == 0) {
        TRY(sconce_doctor(first, second, NULL, &buffer, &json));
        snprintf(text, sizeof text, "%s", json);
        return sconce_release(buffer);
    }
    if (wcscmp(words[0], L"lock") == 0) {
        HANDLE file = CreateFileW(words[1], GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
        return file != INVALID_HANDLE_VALUE ? SCONCE_OK : SCONCE_ERROR_FILE;
    }
    HMODULE library = LoadLibraryExW(words[1], NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (library == NULL) return SCONCE_ERROR_FILE;
    if (wcscmp(words[0], L"plugin") == 0)
        ((void (*)(sconce_model))(void (*)(void))GetProcAddress(library, "keep"))(model);
    return SCONCE_OK;
}

int wmain(int argc, wchar_t** argv) {
    for (int i = 1; i + 2 < argc; i += 3) {
        text[0] = '\0';
        const sconce_status status = step(&argv[i]);
        printf("%s %s\n", sconce_status_name(status), status == SCONCE_OK ? text : sconce_last_error());
        fflush(stdout);
    }
    wait_until_threads_have_started();
    return 0;
}
