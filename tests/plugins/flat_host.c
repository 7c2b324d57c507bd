/* Loads the flat library at run time, as LabVIEW does, and knows of it only the functions' names and arguments.
 * flat_host LIBRARY CODE_PAGE MODEL_NAME_FILE PIXELS WIDTH HEIGHT STRIDE MASK
 * The model's path comes from a file, so that it can be in any code page. Each step prints a line. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define LOAD(path) LoadLibraryA(path)
#define FIND(library, name) GetProcAddress(library, name)
#define UNLOAD(library) FreeLibrary(library)
#else
#include <dlfcn.h>
#define LOAD(path) dlopen(path, RTLD_NOW)
#define FIND(library, name) dlsym(library, name)
#define UNLOAD(library) dlclose(library)
#endif

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `types` brings its own */
#define CALL(name, types) ((int32_t(*) types)(void (*)(void))FIND(library, "sconce_flat_" name))

enum { mono8 = 0x01080001, regions = 2, largest = 1 << 20 };

static void* library;
static uint8_t pixels[largest], mask[largest];

static int32_t read_file(const char* path, void* bytes, size_t capacity) {
    FILE* file = fopen(path, "rb");
    if (file == NULL) exit(2);
    capacity = fread(bytes, 1, capacity, file);
    fclose(file);
    return (int32_t)capacity;
}

static int32_t report(const char* step, int32_t status, int32_t handle) {
    char message[1024] = "";
    if (status != 0) CALL("message", (int32_t, char*, int32_t))(handle, message, sizeof message);
    printf("%s %d %s\n", step, (int)status, message);
    return status;
}

int main(int argc, char** argv) {
    char model[4096] = "", label[64];
    int32_t handle = 0, count = 0, passed = -1, status = 0;
    library = argc == 9 ? LOAD(argv[1]) : NULL;
    if (library == NULL) return 2;
    read_file(argv[3], model, sizeof model - 1);
    const int32_t bytes = read_file(argv[4], pixels, sizeof pixels), width = (int32_t)strtol(argv[5], NULL, 10),
                  height = (int32_t)strtol(argv[6], NULL, 10), stride = (int32_t)strtol(argv[7], NULL, 10);

    if (report("code_page", CALL("set_code_page", (int32_t))((int32_t)strtol(argv[2], NULL, 10)), 0) != 0) return 1;
    status = CALL("open", (const char*, const char*, int32_t*))(model, "device=cpu;threads=1", &handle);
    if (report("open", status, handle) != 0) return 1;
    status = CALL("set_rules", (int32_t, const char*, uint64_t*))(
        handle, "{\"fail_if\": [{\"area\": {\"above\": 5000}}]}", NULL);
    report("rules", status, handle);

    /* An editor unloads the library between two runs of its program. */
    UNLOAD(library);
    library = LOAD(argv[1]);

    for (int32_t capacity = width * height - 1; capacity <= width * height; ++capacity) {
        memset(mask, 0xEE, sizeof mask);
        status = CALL("segment", (int32_t, const void*, int32_t, int32_t, int32_t, int32_t, uint32_t, uint8_t*,
                                  int32_t))(handle, pixels, bytes, width, height, stride, mono8, mask, capacity);
        report(mask[capacity] == 0xEE ? "segment" : "overrun", status, handle);
        CALL("verdict", (int32_t, int32_t*))(handle, &passed);
        printf("passed %d\n", (int)passed);
    }
    CALL("count", (int32_t, int32_t, int32_t*))(handle, regions, &count);
    for (int32_t i = 0; i < count; ++i) {
        CALL("label", (int32_t, int32_t, int32_t, char*, int32_t, int32_t*))
        (handle, regions, i, label, sizeof label, NULL);
        printf("region %s\n", label);
    }
    FILE* file = fopen(argv[8], "wb");
    if (file == NULL) return 2;
    fwrite(mask, 1, (size_t)width * height, file);
    fclose(file);

    report("close", CALL("close", (int32_t))(handle), handle);
    report("close", CALL("close", (int32_t))(handle), handle);
    return UNLOAD(library), 0;
}
