/* Lists the defects in one picture of a part: inspect_part MODEL IMAGE */
#include <sconce/sconce.h>
#include <stdio.h>

static int report_error(void) {
    fprintf(stderr, "%s\n", sconce_last_error());
    return 1;
}

int main(int argc, char** argv) {
    sconce_model model = NULL;
    sconce_buffer pixels = NULL;
    sconce_result result = NULL;
    sconce_frame frame = {sizeof frame};
    sconce_item region = {sizeof region};
    uint32_t count = 0;

    if (argc != 3) {
        fputs("usage: inspect_part MODEL IMAGE\n", stderr);
        return 2;
    }
    if (sconce_open(argv[1], "device=auto", &model) != SCONCE_OK) return report_error();

    /* With a camera, fill in the frame's format, size and first plane instead. */
    if (sconce_decode_file(argv[2], 0, &pixels, &frame) != SCONCE_OK) return report_error();

    if (sconce_run(model, &frame, &result) != SCONCE_OK) return report_error();
    if (sconce_result_count(result, SCONCE_LIST_REGIONS, &count) != SCONCE_OK) return report_error();
    printf("%u defects\n", (unsigned)count);
    for (uint32_t i = 0; i < count; ++i) {
        if (sconce_result_item(result, SCONCE_LIST_REGIONS, i, &region) != SCONCE_OK) return report_error();
        printf("%s at (%.0f, %.0f), %.0f x %.0f\n", region.label, region.x, region.y, region.width, region.height);
    }

    sconce_release(result);
    sconce_release(pixels);
    sconce_release(model);
    return 0;
}
