/* Lets .NET throw more than once under Wine 8. A managed catch leaves one of Wine's own handlers in the thread's list,
 * though its frame is gone, and the next exception calls it. 64-bit Windows does not use that list. */
#include <windows.h>

static LONG WINAPI forget_handlers(EXCEPTION_POINTERS* exception) {
    /* Those of .NET and of C++. Wine catches others itself, through that list. */
    const DWORD code = exception->ExceptionRecord->ExceptionCode;
    if (code == 0xE0434352 || code == 0xE06D7363)
        ((NT_TIB*)NtCurrentTeb())->ExceptionList = INVALID_HANDLE_VALUE; /* the end of the list */
    return EXCEPTION_CONTINUE_SEARCH;
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void* reserved) {
    (void)module;
    (void)reserved;
    return reason != DLL_PROCESS_ATTACH || AddVectoredExceptionHandler(1, forget_handlers) != NULL;
}
