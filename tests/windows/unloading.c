/* MODEL OPTIONS: a host that loads sconce.dll as a plugin, and frees it while a model is open. It then loads it again,
 * asks the model for its health, and ends without closing it. It prints each status. */
#include <sconce/sconce.h>
#include <stdio.h>
#include <windows.h>

typedef sconce_status(SCONCE_CALL* Open)(const char*, const char*, sconce_model*);
typedef sconce_status(SCONCE_CALL* GetHealth)(sconce_model, sconce_health*);

static void (*function(HMODULE library, const char* name))(void) {
    return (void (*)(void))GetProcAddress(library, name);
}

int main(int argc, char** argv) {
    sconce_model model = NULL;
    sconce_health health = {sizeof health};
    HMODULE library = LoadLibraryW(L"sconce.dll");
    if (argc != 3 || library == NULL) return 2;
    printf("opened %d\n", (int)((Open)function(library, "sconce_open"))(argv[1], argv[2], &model));
    FreeLibrary(library);
    Sleep(1500); /* Sconce's threads wake meanwhile, and would crash without their code. */
    library = LoadLibraryW(L"sconce.dll");
    printf("asked %d\n", (int)((GetHealth)function(library, "sconce_get_health"))(model, &health));
    return 0;
}
