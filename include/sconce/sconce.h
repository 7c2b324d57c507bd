/* Sconce: a camera frame goes in, an inspection result comes out.
 *
 * Threads: any thread may make any call at any time. Callbacks run on Sconce's own threads.
 *
 *     sconce_model model;
 *     sconce_result result;
 *     sconce_item region = {sizeof region};
 *     sconce_frame frame = {sizeof frame, SCONCE_PIXEL_MONO8, width, height, {{pixels, bytes, stride}}};
 *
 *     if (sconce_open("scratch.pt", "device=auto", &model) != SCONCE_OK) return puts(sconce_last_error());
 *     if (sconce_run(model, &frame, &result) != SCONCE_OK) return puts(sconce_last_error());
 *     if (sconce_result_item(result, SCONCE_LIST_REGIONS, 0, &region) == SCONCE_OK) puts(region.label);
 *     sconce_release(result);
 *
 * Errors: a call that can fail returns a status, and sconce_last_error gives the message. A failed call sets
 * its output handles to NULL and leaves nothing to release.
 *
 * Handles: release each once, in any order. A null, stale or foreign handle is an error, never a crash.
 *
 * Structs: set struct_size to sizeof the struct before passing it, in either direction. Sconce reads fields
 * beyond that size as zero and never writes beyond it.
 *
 * Text is UTF-8, paths included.
 */
#ifndef SCONCE_SCONCE_H
#define SCONCE_SCONCE_H

#include <stdint.h>

/* The minor version rises when something is added. A program keeps working with every later minor version. */
#define SCONCE_ABI_MAJOR 1
#define SCONCE_ABI_MINOR 5

#if defined(_WIN32)
#define SCONCE_CALL __cdecl
#if defined(SCONCE_BUILDING)
#define SCONCE_API __declspec(dllexport)
#else
#define SCONCE_API __declspec(dllimport)
#endif
#else
#define SCONCE_CALL
#define SCONCE_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status ------------------------------------------------------------------------------------------------ */

typedef int32_t sconce_status;
enum {
    SCONCE_OK = 0,
    SCONCE_ERROR_ARGUMENT = 1,       /* a null pointer, an index out of range, a struct_size that is not set */
    SCONCE_ERROR_HANDLE = 2,         /* null, released, or of another kind */
    SCONCE_ERROR_OPTION = 3,         /* the options string */
    SCONCE_ERROR_FRAME = 4,          /* the frame's format, size, stride or region */
    SCONCE_ERROR_FILE = 5,           /* a file cannot be read or written */
    SCONCE_ERROR_IMAGE = 6,          /* encoded bytes cannot be decoded */
    SCONCE_ERROR_MODEL = 7,          /* not a model that can run */
    SCONCE_ERROR_RECIPE = 8,         /* missing, malformed, or at odds with the model */
    SCONCE_ERROR_DEVICE = 9,         /* no such GPU, or it does not work */
    SCONCE_ERROR_DEVICE_LOST = 10,   /* the CUDA context is spoilt. A worker restarts; the host cannot */
    SCONCE_ERROR_OUT_OF_MEMORY = 11, /* a limit or the memory itself; the model stays usable */
    SCONCE_ERROR_INFERENCE = 12,     /* the network raised an error or gave NaN for this input */
    SCONCE_ERROR_NOT_COMPUTED = 13,  /* the result does not hold what was asked for */
    SCONCE_ERROR_BUFFER_TOO_SMALL = 14,
    SCONCE_ERROR_QUEUE_FULL = 15, /* refused under when_full=refuse, or behind slow callbacks */
    SCONCE_ERROR_DROPPED = 16,    /* pushed out by a newer frame under when_full=drop-oldest */
    SCONCE_ERROR_EXPIRED = 17,    /* the request's deadline passed */
    SCONCE_ERROR_CANCELLED = 18,  /* by sconce_cancel, or because the model was released */
    SCONCE_ERROR_TIMEOUT = 19,    /* sconce_wait gave up; the request goes on */
    SCONCE_ERROR_ENGINE = 20,     /* the engine library is missing or cannot be loaded */
    SCONCE_ERROR_UNSUPPORTED = 21,
    SCONCE_ERROR_INTERNAL = 22,
    SCONCE_ERROR_SELF_CHECK = 23, /* the model's golden sample does not give Python's answer */

    /* The worker ended while it had the request. It restarts by itself, and every handle stays valid. */
    SCONCE_ERROR_WORKER_CRASHED = 24,
    SCONCE_ERROR_WORKER_KILLED = 25, /* from outside, as when the system runs out of memory */
    SCONCE_ERROR_WORKER_HUNG = 26,   /* Sconce ended it at a watchdog limit */

    SCONCE_ERROR_UNAVAILABLE = 27 /* not run: the worker keeps dying, or cannot load the model again */
};

/* The message of the calling thread's last failed call, or "". Valid until that thread's next failed call. */
SCONCE_API const char* SCONCE_CALL sconce_last_error(void);

/* A static name such as "queue_full". */
SCONCE_API const char* SCONCE_CALL sconce_status_name(sconce_status status);

/* ---- Version ----------------------------------------------------------------------------------------------- */

/* A static string, "major.minor.patch". */
SCONCE_API const char* SCONCE_CALL sconce_version(void);

/* The library's SCONCE_ABI_MAJOR << 16 | SCONCE_ABI_MINOR. */
SCONCE_API uint32_t SCONCE_CALL sconce_abi_version(void);

/* Copies JSON that describes the build and the GPUs; where the engine cannot load, it says why.
 * `needed`, if not NULL, gets the size with the final NUL. Pass a NULL `json` and no capacity to ask only that. */
SCONCE_API sconce_status SCONCE_CALL sconce_build_info(char* json, uint64_t capacity, uint64_t* needed);

/* ---- Handles ----------------------------------------------------------------------------------------------- */

typedef struct sconce_model_handle* sconce_model;
typedef struct sconce_request_handle* sconce_request;
typedef struct sconce_result_handle* sconce_result;
typedef struct sconce_buffer_handle* sconce_buffer;
typedef struct sconce_web_handle* sconce_web;
typedef struct sconce_image_handle* sconce_image;

/* Releases a handle of any kind.
 * A model: cancels the requests that wait, and returns when those that run have ended or stalled, and all their
 * callbacks have returned (inside a completion callback it does not wait for other callbacks). Its results and buffers
 * stay valid.
 * A request: it goes on, and its callback still runs. A buffer: it is reused once no request reads it. */
SCONCE_API sconce_status SCONCE_CALL sconce_release(void* handle);

/* ---- Frames and tensors ------------------------------------------------------------------------------------ */

/* GenICam PFNC codes, so a camera's value passes through. Alpha is ignored. Samples of two bytes are little-endian,
 * with the signal in the low bits. */
enum {
    SCONCE_PIXEL_MONO8 = 0x01080001,
    SCONCE_PIXEL_MONO10 = 0x01100003,
    SCONCE_PIXEL_MONO12 = 0x01100005,
    SCONCE_PIXEL_MONO14 = 0x01100025,
    SCONCE_PIXEL_MONO16 = 0x01100007,

    /* Packed. With a stride of 0 each row follows the last at once, even in the middle of a byte. */
    SCONCE_PIXEL_MONO10P = 0x010A0046,
    SCONCE_PIXEL_MONO12P = 0x010C0047,
    SCONCE_PIXEL_MONO14P = 0x010E0104,
    SCONCE_PIXEL_MONO10_PACKED = 0x010C0004,
    SCONCE_PIXEL_MONO12_PACKED = 0x010C0006,

    /* Named by the frame's first two pixels, as cameras do. OpenCV calls this RG "BayerBG". */
    SCONCE_PIXEL_BAYER_RG8 = 0x01080009,
    SCONCE_PIXEL_BAYER_GR8 = 0x01080008,
    SCONCE_PIXEL_BAYER_GB8 = 0x0108000A,
    SCONCE_PIXEL_BAYER_BG8 = 0x0108000B,
    SCONCE_PIXEL_BAYER_RG10 = 0x0110000D,
    SCONCE_PIXEL_BAYER_GR10 = 0x0110000C,
    SCONCE_PIXEL_BAYER_GB10 = 0x0110000E,
    SCONCE_PIXEL_BAYER_BG10 = 0x0110000F,
    SCONCE_PIXEL_BAYER_RG10P = 0x010A0058,
    SCONCE_PIXEL_BAYER_GR10P = 0x010A0056,
    SCONCE_PIXEL_BAYER_GB10P = 0x010A0054,
    SCONCE_PIXEL_BAYER_BG10P = 0x010A0052,
    SCONCE_PIXEL_BAYER_RG10_PACKED = 0x010C0027,
    SCONCE_PIXEL_BAYER_GR10_PACKED = 0x010C0026,
    SCONCE_PIXEL_BAYER_GB10_PACKED = 0x010C0028,
    SCONCE_PIXEL_BAYER_BG10_PACKED = 0x010C0029,
    SCONCE_PIXEL_BAYER_RG12 = 0x01100011,
    SCONCE_PIXEL_BAYER_GR12 = 0x01100010,
    SCONCE_PIXEL_BAYER_GB12 = 0x01100012,
    SCONCE_PIXEL_BAYER_BG12 = 0x01100013,
    SCONCE_PIXEL_BAYER_RG12P = 0x010C0059,
    SCONCE_PIXEL_BAYER_GR12P = 0x010C0057,
    SCONCE_PIXEL_BAYER_GB12P = 0x010C0055,
    SCONCE_PIXEL_BAYER_BG12P = 0x010C0053,
    SCONCE_PIXEL_BAYER_RG12_PACKED = 0x010C002B,
    SCONCE_PIXEL_BAYER_GR12_PACKED = 0x010C002A,
    SCONCE_PIXEL_BAYER_GB12_PACKED = 0x010C002C,
    SCONCE_PIXEL_BAYER_BG12_PACKED = 0x010C002D,
    SCONCE_PIXEL_BAYER_RG14 = 0x0110010A,
    SCONCE_PIXEL_BAYER_GR14 = 0x01100109,
    SCONCE_PIXEL_BAYER_GB14 = 0x0110010B,
    SCONCE_PIXEL_BAYER_BG14 = 0x0110010C,
    SCONCE_PIXEL_BAYER_RG14P = 0x010E0106,
    SCONCE_PIXEL_BAYER_GR14P = 0x010E0105,
    SCONCE_PIXEL_BAYER_GB14P = 0x010E0107,
    SCONCE_PIXEL_BAYER_BG14P = 0x010E0108,
    SCONCE_PIXEL_BAYER_RG16 = 0x0110002F,
    SCONCE_PIXEL_BAYER_GR16 = 0x0110002E,
    SCONCE_PIXEL_BAYER_GB16 = 0x01100030,
    SCONCE_PIXEL_BAYER_BG16 = 0x01100031,

    SCONCE_PIXEL_RGB8 = 0x02180014,
    SCONCE_PIXEL_BGR8 = 0x02180015,
    SCONCE_PIXEL_RGBA8 = 0x02200016,
    SCONCE_PIXEL_BGRA8 = 0x02200017,
    SCONCE_PIXEL_RGB10 = 0x02300018,
    SCONCE_PIXEL_BGR10 = 0x02300019,
    SCONCE_PIXEL_RGB12 = 0x0230001A,
    SCONCE_PIXEL_BGR12 = 0x0230001B,
    SCONCE_PIXEL_RGB14 = 0x0230005E,
    SCONCE_PIXEL_BGR14 = 0x0230004A,
    SCONCE_PIXEL_RGB16 = 0x02300033,
    SCONCE_PIXEL_BGR16 = 0x0230004B,
    SCONCE_PIXEL_RGB8_PLANAR = 0x02180021,
    SCONCE_PIXEL_RGB16_PLANAR = 0x02300024,

    /* BT.601's colours, in the range that the recipe's yuv_range gives. */
    SCONCE_PIXEL_YUV422_8 = 0x02100032, /* Y, U, Y, V */
    SCONCE_PIXEL_YUV422_8_UYVY = 0x0210001F,
    SCONCE_PIXEL_YUV8_UYV = 0x02180020,
    SCONCE_PIXEL_YUV411_8_UYYVYY = 0x020C001E,
    SCONCE_PIXEL_YCBCR8 = 0x0218005B,
    SCONCE_PIXEL_YCBCR8_CBYCR = 0x0218003A,
    SCONCE_PIXEL_YCBCR422_8 = 0x0210003B, /* Y, Cb, Y, Cr */
    SCONCE_PIXEL_YCBCR422_8_CBYCRY = 0x02100043,
    SCONCE_PIXEL_YCBCR411_8 = 0x020C005A, /* Y, Y, Cb, Y, Y, Cr */
    SCONCE_PIXEL_YCBCR411_8_CBYYCRYY = 0x020C003C,

    /* Video range: black is 16 and white is 235. */
    SCONCE_PIXEL_YCBCR601_8_CBYCR = 0x0218003D,
    SCONCE_PIXEL_YCBCR601_422_8 = 0x0210003E,
    SCONCE_PIXEL_YCBCR601_422_8_CBYCRY = 0x02100044,
    SCONCE_PIXEL_YCBCR601_411_8_CBYYCRYY = 0x020C003F,
    SCONCE_PIXEL_YCBCR709_8_CBYCR = 0x02180040,
    SCONCE_PIXEL_YCBCR709_422_8 = 0x02100041,
    SCONCE_PIXEL_YCBCR709_422_8_CBYCRY = 0x02100045,
    SCONCE_PIXEL_YCBCR709_411_8_CBYYCRYY = 0x020C0042,

    /* Little-endian floats. The recipe must say how to scale them, and each one must be finite. */
    SCONCE_PIXEL_MONO32F = 0x012000BF, /* PFNC's Coord3D_C32f */
    SCONCE_PIXEL_RGB32F = 0x026000C0   /* PFNC's Coord3D_ABC32f */
};

/* Sconce reads nothing outside the `size` bytes at `data`. */
typedef struct sconce_plane {
    const void* data; /* the lowest address, whatever the sign of the stride */
    uint64_t size;
    int64_t stride; /* bytes from a row to the one below it. 0: no padding. Negative: the bottom row is at `data` */
} sconce_plane;

typedef struct sconce_rect {
    uint32_t x, y, width, height;
} sconce_rect;

/* A 16-bit frame whose values would also fit in fewer bits. It runs only if the recipe says how to scale it. */
#define SCONCE_BITS_UNKNOWN UINT32_MAX

typedef struct sconce_frame {
    uint32_t struct_size;
    uint32_t pixel_format;
    uint32_t width, height;
    sconce_plane planes[3]; /* planar formats: red, green and blue. Others use the first */
    sconce_rect roi;        /* all zero: the whole frame. Results are in the whole frame's pixels either way */
    uint64_t tag;           /* yours: it comes back in the result, in errors and in log lines */

    /* For a 16-bit format: how many low bits hold the signal. 0: as the recipe says. If neither says, all 16 do, and a
     * frame with no level above 16383 is refused, because it may be a signal of 10, 12 or 14 bits. */
    uint32_t significant_bits;
    uint32_t reserved;

    /* The size of a pixel on the part. Both 0: as the option pixel_size or the recipe says. */
    double pixel_width_mm, pixel_height_mm;

    const char* camera;                   /* NULL, or a name that chooses among the rules' "cameras" */
    const struct sconce_frame* reference; /* NULL, or the good image for a recipe with "reference" */
} sconce_frame;

enum {
    SCONCE_TYPE_FLOAT32 = 1,
    SCONCE_TYPE_FLOAT16 = 2,
    SCONCE_TYPE_FLOAT64 = 3,
    SCONCE_TYPE_UINT8 = 4,
    SCONCE_TYPE_INT8 = 5,
    SCONCE_TYPE_INT16 = 6,
    SCONCE_TYPE_INT32 = 7,
    SCONCE_TYPE_INT64 = 8,
    SCONCE_TYPE_BOOL = 9 /* one byte each */
};

#define SCONCE_MAX_RANK 8

/* Dense, with the last dimension varying fastest. */
typedef struct sconce_tensor {
    uint32_t struct_size;
    int32_t type;
    uint32_t rank;
    uint32_t reserved;
    int64_t shape[SCONCE_MAX_RANK];
    uint64_t size; /* bytes at `data` */
    const void* data;
    const char* name; /* set in results; inputs go by position */
} sconce_tensor;

/* ---- Models ------------------------------------------------------------------------------------------------ */

/* Loads a TorchScript, ONNX or .pt2 file, finds its recipe, checks it on its golden sample if it has one, and warms
 * it up. A pipeline's JSON file opens in the same way.
 * `options` is NULL or, for example, "device=cuda:0;precision=fp16;memory_limit=240MB". */
SCONCE_API sconce_status SCONCE_CALL sconce_open(const char* path, const char* options, sconce_model* model);

/* The same from memory, which is free again on return. `recipe` is NULL or JSON that replaces the embedded one. */
SCONCE_API sconce_status SCONCE_CALL sconce_open_memory(const void* bytes, uint64_t size, const char* recipe,
                                                        const char* options, sconce_model* model);

/* Replaces the model behind a handle while frames flow. The new one is loaded, checked and warmed first; if that fails,
 * the old one goes on. A request keeps the model and rules that were in force when its call began. Requests keep their
 * order, and none is dropped. Returns once the old model is unloaded.
 * The options in force stay, except for those in `options`, which may be NULL. But an earlier recipe file or earlier
 * live rules stay only for a model that brings none of its own. "recipe=" and "rules=" clear them. */
SCONCE_API sconce_status SCONCE_CALL sconce_swap(sconce_model model, const char* path, const char* options);

SCONCE_API sconce_status SCONCE_CALL sconce_swap_memory(sconce_model model, const void* bytes, uint64_t size,
                                                        const char* recipe, const char* options);

/* All that says how one product is inspected. */
typedef struct sconce_product {
    uint32_t struct_size;
    uint32_t reserved;
    uint64_t size;       /* of `bytes` */
    const void* bytes;   /* the model in memory, or NULL */
    const char* path;    /* else its file, or a pipeline's */
    const char* recipe;  /* JSON that replaces the model's own, or NULL. For a file, use the option "recipe" */
    const char* rules;   /* as for sconce_set_rules, or NULL. For a file, use the option "rules" */
    const char* options; /* as for sconce_swap, or NULL */
} sconce_product;

/* A swap that changes the model, the recipe and the rules together. No frame meets a mix of the old and the new. */
SCONCE_API sconce_status SCONCE_CALL sconce_swap_product(sconce_model model, const sconce_product* product);

/* Replaces the rules for pass or fail, without a reload. `json` is what a recipe has under "rules"; NULL brings back
 * the recipe's own. A request is judged by the rules that were in force when its call began. If this fails, nothing
 * changes. `revision` may be NULL. */
SCONCE_API sconce_status SCONCE_CALL sconce_set_rules(sconce_model model, const char* json, uint64_t* revision);

/* Copies the rules in force, or "null". Sized as sconce_build_info. */
SCONCE_API sconce_status SCONCE_CALL sconce_get_rules(sconce_model model, char* json, uint64_t capacity,
                                                      uint64_t* needed);

/* Runs the golden sample again, as one request in the queue. Without one it is SCONCE_ERROR_NOT_COMPUTED. */
SCONCE_API sconce_status SCONCE_CALL sconce_self_check(sconce_model model);

/* Waits until every request that began before this call has ended, and its callback has returned. Those that remain
 * after `timeout_us` end as cancelled, each with its tag, and the call then gives SCONCE_ERROR_TIMEOUT. */
SCONCE_API sconce_status SCONCE_CALL sconce_drain(sconce_model model, uint64_t timeout_us);

/* Returns idle memory to the system: this model's buffers, and its device's pool. The next frame allocates again. */
SCONCE_API sconce_status SCONCE_CALL sconce_trim(sconce_model model);

/* Copies JSON: identity, device, recipe, inputs, outputs, graph capture, warnings. Sized as sconce_build_info. */
SCONCE_API sconce_status SCONCE_CALL sconce_describe(sconce_model model, char* json, uint64_t capacity,
                                                     uint64_t* needed);

/* Opens a model only to describe it. For one that does not open, the JSON holds what could be learnt, and its
 * "problem". `json` is valid until `buffer` is released. */
SCONCE_API sconce_status SCONCE_CALL sconce_inspect(const char* path, const char* options, sconce_buffer* buffer,
                                                    const char** json);

typedef struct sconce_statistics {
    uint32_t struct_size;
    uint32_t in_flight; /* waiting or running */

    /* This model's requests. Each one submitted is in flight or counted in exactly one of the next six. */
    uint64_t submitted, completed, failed, refused, dropped, expired, cancelled;

    /* This model's host buffers: staging, lent buffers and results. Pinned when the model is on a GPU. */
    uint64_t pinned_bytes, pinned_in_use, pinned_allocations;

    /* The pool that all models on this device share, which memory_limit caps (0: no limit). */
    uint64_t pool_bytes, pool_in_use, pool_peak, pool_allocations, pool_limit;

    uint64_t card_used, card_total; /* the whole GPU, CUDA contexts and other programs included; 0 on the CPU */
    uint64_t process_bytes;         /* resident memory of the host's process */
    uint64_t worker_bytes;          /* that of the model's worker, or 0 */
} sconce_statistics;

SCONCE_API sconce_status SCONCE_CALL sconce_get_statistics(sconce_model model, sconce_statistics* statistics);

enum {
    SCONCE_STATE_SERVING = 1,
    SCONCE_STATE_RESTARTING = 2,  /* requests wait for the new worker */
    SCONCE_STATE_BACKING_OFF = 3, /* requests fail as unavailable until a later restart works */
    SCONCE_STATE_FAILED = 4,      /* loading the model ends its worker; or, in the host, it hangs or has lost its GPU */
    SCONCE_STATE_STALLED = 5      /* requests are in flight, and the network or a callback has stopped ending them */
};

typedef struct sconce_health {
    uint32_t struct_size;
    int32_t state;
    uint32_t worker_id;       /* its process id; 0 in the host's process, and between two workers */
    uint32_t restarts;        /* workers lost since the model was opened */
    sconce_status last_fault; /* what ended the last of them, or SCONCE_OK */
    uint32_t swaps;

    /* From the call to the result, over the last 1024 requests that gave one. */
    double p50_ms, p95_ms, p99_ms, max_ms;

    /* As in sconce_statistics, which has more. */
    uint64_t submitted, completed, failed, in_flight;
    uint64_t pinned_bytes, pool_bytes, process_bytes, worker_bytes;

    /* Of the host and the worker together. On Windows, descriptors are handles. */
    uint32_t threads, descriptors;

    /* The other ways in which a request ends without a result, as in sconce_statistics. */
    uint64_t refused, dropped, expired, cancelled;

    uint32_t waiting;           /* of those in flight: the requests that the engine does not have yet */
    uint32_t callbacks_waiting; /* requests that have ended, and whose callback has not returned */
    double oldest_ms;           /* since the call of the oldest request that waits or that the engine has, or 0 */
} sconce_health;

/* Neither this nor sconce_get_statistics waits for a restart, or over two seconds for a worker that is stuck.
 * The pool, the GPU and the worker then read as zero. */
SCONCE_API sconce_status SCONCE_CALL sconce_get_health(sconce_model model, sconce_health* health);

/* Checks that inference works on this machine, and says what to do where it does not. It takes seconds, and works even
 * where the engine cannot load. It tries `model_path` too, with `options`, in a worker of its own unless they say
 * otherwise. Those two and `log_folder` may be NULL. A check that fails is no error of the call: `json` has a
 * "verdict", and "checks" with a "name", "status", "found" and "advice" each. It is valid until `buffer` is released.
 */
SCONCE_API sconce_status SCONCE_CALL sconce_doctor(const char* model_path, const char* options, const char* log_folder,
                                                   sconce_buffer* buffer, const char** json);

/* Makes an anomaly model from a folder of images of good parts and a backbone that sconce-export made, and writes it
 * to `model_path`. `options` may be NULL. `json` has the threshold and each image's score. It is valid until `buffer`
 * is released. */
SCONCE_API sconce_status SCONCE_CALL sconce_learn(const char* good_folder, const char* backbone_path,
                                                  const char* model_path, const char* options, sconce_buffer* buffer,
                                                  const char** json);

/* ---- Buffers ----------------------------------------------------------------------------------------------- */

/* Lends pinned memory, valid until `buffer` is released. A frame that lies in it is read without a copy, by any
 * model, so leave its pixels alone until the request has ended. Other pixels are free when the call returns. */
SCONCE_API sconce_status SCONCE_CALL sconce_lend(sconce_model model, uint64_t size, sconce_buffer* buffer, void** data);

enum {
    SCONCE_DECODE_IGNORE_ORIENTATION = 1, /* leave the pixels as stored, whatever EXIF says */
    SCONCE_DECODE_GRAY = 2,  /* as OpenCV's IMREAD_GRAYSCALE. For a model whose description has "decode_gray": true */
    SCONCE_DECODE_WINDOW = 4 /* DICOM through the file's own window. For a description with "decode_window": true */
};

/* Decodes a PNG, JPEG, BMP, GIF, TIFF, WebP, PNM or DICOM file to Mono8, Mono16, BGR8 or BGR16. Floats, signed or
 * 32-bit integers and rescaled values give MONO32F or RGB32F. A file of several frames is refused. A frame that
 * save_failed kept comes back as it was run. `frame` then describes pixels that live until `buffer` is released. */
SCONCE_API sconce_status SCONCE_CALL sconce_decode_file(const char* path, uint32_t flags, sconce_buffer* buffer,
                                                        sconce_frame* frame);

/* Opens an image file that may hold several frames, as DICOM and TIFF can. `count` gets their number. */
SCONCE_API sconce_status SCONCE_CALL sconce_image_open(const char* path, uint32_t flags, sconce_image* image,
                                                       uint32_t* count);

/* Decodes one of them, counted from 0, as sconce_decode_file does. */
SCONCE_API sconce_status SCONCE_CALL sconce_image_decode(sconce_image image, uint32_t index, sconce_buffer* buffer,
                                                         sconce_frame* frame);

/* ---- Running ----------------------------------------------------------------------------------------------- */

SCONCE_API sconce_status SCONCE_CALL sconce_run(sconce_model model, const sconce_frame* frame, sconce_result* result);

/* Decodes and runs the bytes of an image file. `flags` are those of sconce_decode_file. */
SCONCE_API sconce_status SCONCE_CALL sconce_run_encoded(sconce_model model, const void* bytes, uint64_t size,
                                                        uint32_t flags, uint64_t tag, sconce_result* result);

/* Runs an array of frames, which may differ in size and format, as one request: all give a result, or none. */
SCONCE_API sconce_status SCONCE_CALL sconce_run_batch(sconce_model model, const sconce_frame* frames, uint32_t count,
                                                      sconce_result* results);

/* Runs the network alone on an array of tensors. Whatever the task, the result holds its outputs as tensors. */
SCONCE_API sconce_status SCONCE_CALL sconce_run_tensors(sconce_model model, const sconce_tensor* inputs, uint32_t count,
                                                        uint64_t tag, sconce_result* result);

/* Called exactly once for each request that sconce_submit accepted, one call at a time. On SCONCE_OK the callback
 * owns `result` and must release it; otherwise that is NULL. `message` is valid during the call. */
typedef void(SCONCE_CALL* sconce_completion)(void* user, uint64_t tag, sconce_status status, sconce_result result,
                                             const char* message);

enum {
    SCONCE_SUBMIT_PROFILE = 1,    /* run operator by operator, and fill SCONCE_LIST_OPERATORS */
    SCONCE_SUBMIT_KEEP_INPUT = 2, /* keep the input tensor, for sconce_result_input */
    SCONCE_SUBMIT_BACKLOG = 4     /* under when_full=block, wait in the backlog so that the call need not */
};

typedef struct sconce_submission {
    uint32_t struct_size;
    uint32_t flags;
    uint64_t deadline_us;       /* from the call; 0: none. Once it passes, the request ends as expired */
    sconce_completion callback; /* may be NULL */
    void* user;
} sconce_submission;

/* Queues a frame. `submission` may be NULL, and so may `request` if there is a callback. `request` is set before the
 * call waits for a place, so another thread can cancel that wait. The call then fails, and there is no callback. */
SCONCE_API sconce_status SCONCE_CALL sconce_submit(sconce_model model, const sconce_frame* frame,
                                                   const sconce_submission* submission, sconce_request* request);

#define SCONCE_WAIT_FOREVER UINT64_MAX

/* Gives the request's own status once it has ended, and on success a new handle to its result. */
SCONCE_API sconce_status SCONCE_CALL sconce_wait(sconce_request request, uint64_t timeout_us, sconce_result* result);

/* Ends the request as cancelled, at once. Does nothing to one that has ended. */
SCONCE_API sconce_status SCONCE_CALL sconce_cancel(sconce_request request);

/* ---- Endless webs ------------------------------------------------------------------------------------------ */
/* A web is an image without end that arrives in strips, for a model with "fit": "tile". Its results list the regions
 * or boxes that the whole image would give, each once, as soon as no later row can change it. They have no mask. */

/* `first_row` is the number of the first strip's top row, such as an encoder's count. */
SCONCE_API sconce_status SCONCE_CALL sconce_web_open(sconce_model model, uint64_t first_row, sconce_web* web);

/* Adds a strip of any height below the last. All have one width and pixel format, and no region of interest.
 * After a failure the web is as it was, so the same strip can be pushed again. */
SCONCE_API sconce_status SCONCE_CALL sconce_web_push(sconce_web web, const sconce_frame* strip, sconce_result* result);

/* Ends the web, and gives what was still to come. The next push starts another, whose rows are counted on. */
SCONCE_API sconce_status SCONCE_CALL sconce_web_flush(sconce_web web, sconce_result* result);

/* ---- Results ----------------------------------------------------------------------------------------------- */
/* A result never changes. Every pointer read from it is valid until its handle is released. */

enum {
    SCONCE_TASK_CLASSIFY = 1,
    SCONCE_TASK_SEGMENT = 2,
    SCONCE_TASK_RAW = 3,
    SCONCE_TASK_DETECT = 4,
    SCONCE_TASK_ANOMALY = 5,
    SCONCE_TASK_PIPELINE = 6,
    SCONCE_TASK_OBB = 7, /* rotated boxes */
    SCONCE_TASK_POSE = 8 /* boxes with key points */
};

typedef struct sconce_result_info {
    uint32_t struct_size;
    int32_t task;
    uint32_t width, height; /* the frame's; 0 for plain tensors */
    uint64_t tag;

    /* Frames that went through the network together share the four stages' times. The total runs from the call
     * to the result, and so adds the copy of ordinary pixels and the hand-over between threads. */
    double queue_ms, upload_ms, preprocess_ms, network_ms, postprocess_ms, total_ms;

    const char* model_name;
    const char* model_sha256;

    /* For audits. A hash is "" where there is nothing to hash. */
    const char* recipe_sha256;
    const char* rules_sha256;
    const char* device;      /* "cpu" or "cuda:0" */
    const char* precision;   /* "fp32", "tf32", "fp16" or "int8" */
    uint64_t rules_revision; /* 0 without rules. It starts at 1, and rises with every change on this model handle */
    const char* engine;      /* what ran the network, as the option engine names it */

    double pixel_width_mm, pixel_height_mm; /* as in force for the frame; 0 if they are not known */
} sconce_result_info;

SCONCE_API sconce_status SCONCE_CALL sconce_result_get_info(sconce_result result, sconce_result_info* info);

enum {
    SCONCE_LIST_CLASSES = 1,   /* sconce_item, best first */
    SCONCE_LIST_REGIONS = 2,   /* sconce_item, largest first */
    SCONCE_LIST_TENSORS = 3,   /* sconce_tensor */
    SCONCE_LIST_OPERATORS = 4, /* sconce_operator_time, slowest first */
    SCONCE_LIST_BOXES = 5,     /* sconce_item, best first */
    SCONCE_LIST_REASONS = 6    /* sconce_reason, in the order of the rules */
};

/* A count of 0 always means "none found". A list that was not computed is SCONCE_ERROR_NOT_COMPUTED.
 * A pipeline's lists hold all its stages' items: stage after stage, and within one, parent after parent. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_count(sconce_result result, int32_t list, uint32_t* count);

typedef struct sconce_item {
    uint32_t struct_size;
    int32_t id; /* the class */
    double score;
    double x, y, width, height; /* a box, or a region's bounds, from the frame's top left */
    uint64_t area;              /* the pixels of a region, or of a box's mask */
    uint32_t stage;             /* which network of the model found it, from 0 */
    int32_t parent;             /* the index of the item that it was found in; -1: the frame */
    const char* label;          /* the recipe's, or the id as text */
    uint64_t row;               /* y, rounded down. In a web it is exact where a double is not */
    int32_t parent_list;        /* the list that holds the parent: boxes or regions. 0: the frame */
    uint32_t reserved;
} sconce_item;

SCONCE_API sconce_status SCONCE_CALL sconce_result_item(sconce_result result, int32_t list, uint32_t index,
                                                        sconce_item* item);

/* Copies a whole list. Set items[0].struct_size. `count` gets the list's length even if `capacity` is too small. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_copy_items(sconce_result result, int32_t list, sconce_item* items,
                                                              uint32_t capacity, uint32_t* count);

/* A region's shape, in the frame's pixels. A pixel is a square, so the centre of the first lies at (0.5, 0.5). */
typedef struct sconce_shape {
    uint32_t struct_size;
    uint32_t contour_points;
    double centroid_x, centroid_y;

    /* The smallest rotated box around it. */
    double center_x, center_y;
    double length, breadth; /* the long side and the short */
    double angle;           /* of the long side, in degrees from the x axis towards the y axis: -90 < angle <= 90 */
} sconce_shape;

/* `index` is the region's place in SCONCE_LIST_REGIONS. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_shape(sconce_result result, uint32_t index, sconce_shape* shape);

/* Copies x and y of each corner of a region's outer edge, clockwise from its top row. `capacity` counts points, of two
 * doubles each. `count` gets their number even if `capacity` is too small. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_copy_contour(sconce_result result, uint32_t index, double* points,
                                                                uint32_t capacity, uint32_t* count);

enum { SCONCE_UNIT_PIXELS = 1, SCONCE_UNIT_MILLIMETERS = 2 };

/* A region or a box in one unit. Pixels need not be square: each measure is taken after scaling. */
typedef struct sconce_measures {
    uint32_t struct_size;
    uint32_t reserved;
    double x, y, width, height; /* its upright bounds */
    double area;                /* in the unit squared */
    double perimeter;
    double centroid_x, centroid_y;
    double length, breadth, angle; /* as in sconce_shape */
} sconce_measures;

/* `list` is SCONCE_LIST_REGIONS or SCONCE_LIST_BOXES. Millimetres are SCONCE_ERROR_NOT_COMPUTED without a pixel size.
 */
SCONCE_API sconce_status SCONCE_CALL sconce_result_measures(sconce_result result, int32_t list, uint32_t index,
                                                            int32_t unit, sconce_measures* measures);

/* In the frame's pixels. Its sconce_item holds the upright bounds around it. */
typedef struct sconce_rotated_box {
    uint32_t struct_size;
    uint32_t reserved;
    double center_x, center_y, width, height;
    double angle; /* of the side that is `width` long, in degrees from the x axis towards the y axis */
} sconce_rotated_box;

/* `index` is the box's place in SCONCE_LIST_BOXES. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_rotated_box(sconce_result result, uint32_t index,
                                                               sconce_rotated_box* box);

/* Copies x, y and score of each key point of a box. `capacity` counts points, of three doubles each. `count` gets their
 * number even if `capacity` is too small. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_copy_keypoints(sconce_result result, uint32_t index, double* points,
                                                                  uint32_t capacity, uint32_t* count);

enum { SCONCE_VERDICT_FAIL = 0, SCONCE_VERDICT_PASS = 1 };

/* Without rules it is SCONCE_ERROR_NOT_COMPUTED. Whenever the call fails, `verdict` is SCONCE_VERDICT_FAIL. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_verdict(sconce_result result, int32_t* verdict);

/* One way in which a frame broke a rule. A frame that passes has none. */
typedef struct sconce_reason {
    uint32_t struct_size;
    uint32_t rule;    /* its place among the rules, from 0; or that of the first that could not be judged */
    int32_t list;     /* the list that holds the item at fault. 0: no single item is */
    int32_t index;    /* that item's place, or -1 */
    const char* name; /* the rule's, or what kept it from being judged */
    const char* text; /* what was found, and what is allowed */
} sconce_reason;

SCONCE_API sconce_status SCONCE_CALL sconce_result_reason(sconce_result result, uint32_t index, sconce_reason* reason);

/* Copies the result as JSON, less its masks, maps and tensor values. Sized as sconce_build_info. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_json(sconce_result result, char* json, uint64_t capacity,
                                                        uint64_t* needed);

/* Class ids at the frame's size, top row first, without padding. */
typedef struct sconce_mask {
    uint32_t struct_size;
    uint32_t bytes_per_pixel; /* 1, or 2 where there may be more than 256 classes */
    uint32_t width, height;
    const void* data;
} sconce_mask;

/* For a pipeline, that of the last stage that has one. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_mask(sconce_result result, sconce_mask* mask);

/* The masks of all the crops that one stage of a pipeline ran on, put back in the frame. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_stage_mask(sconce_result result, uint32_t stage, sconce_mask* mask);

/* `stride` is as in sconce_plane. Padding is left as it is. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_copy_mask(sconce_result result, void* data, uint64_t capacity,
                                                             int64_t stride);

/* The object in one box: 1 inside and 0 outside, a byte a pixel, top row first, without padding. */
typedef struct sconce_box_mask {
    uint32_t struct_size;
    uint32_t reserved;
    sconce_rect bounds; /* the part of the frame that `data` covers, and that holds the whole object. May be empty */
    const uint8_t* data;
} sconce_box_mask;

/* `index` is the box's place in SCONCE_LIST_BOXES. Masks of different boxes may overlap. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_box_mask(sconce_result result, uint32_t index,
                                                            sconce_box_mask* mask);

SCONCE_API sconce_status SCONCE_CALL sconce_result_anomaly_score(sconce_result result, double* score);

/* The anomaly map at the frame's size: SCONCE_TYPE_FLOAT32, [height, width]. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_heat_map(sconce_result result, sconce_tensor* tensor);

/* A segmenter's probabilities at the frame's size, if it was asked for them: SCONCE_TYPE_FLOAT32,
 * [channels, height, width]. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_probabilities(sconce_result result, sconce_tensor* tensor);

/* What the network was given for this frame: SCONCE_TYPE_FLOAT32, [1, channels, height, width]. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_input(sconce_result result, sconce_tensor* tensor);

/* Half-precision outputs are widened to SCONCE_TYPE_FLOAT32. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_tensor(sconce_result result, uint32_t index, sconce_tensor* tensor);

SCONCE_API sconce_status SCONCE_CALL sconce_result_copy_tensor(sconce_result result, uint32_t index, void* data,
                                                               uint64_t capacity);

typedef struct sconce_operator_time {
    uint32_t struct_size;
    uint32_t calls;
    double total_ms;
    const char* name;
} sconce_operator_time;

SCONCE_API sconce_status SCONCE_CALL sconce_result_operator(sconce_result result, uint32_t index,
                                                            sconce_operator_time* time);

/* Writes a PNG whose values are class ids. The file appears whole or not at all. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_save_mask(sconce_result result, const char* path);

/* Writes a PNG of the frame's size that is 255 on one box's object, and 0 elsewhere. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_save_box_mask(sconce_result result, uint32_t index,
                                                                 const char* path);

/* Draws the result and its verdict on `frame`, which must be the one that was run: another is SCONCE_ERROR_FRAME.
 * Its size, format and pixels are compared, and so is its tag unless one of the two is 0.
 * `overlay` then describes BGR8 pixels that live until `buffer` is released. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_overlay(sconce_result result, const sconce_frame* frame,
                                                           sconce_buffer* buffer, sconce_frame* overlay);

/* Writes that overlay as a PNG. */
SCONCE_API sconce_status SCONCE_CALL sconce_result_save_overlay(sconce_result result, const sconce_frame* frame,
                                                                const char* path);

/* ---- Logging ----------------------------------------------------------------------------------------------- */
/* Nothing is logged until asked for, except warnings and errors to the debugger's output on Windows. */

enum { SCONCE_LOG_DEBUG = 0, SCONCE_LOG_INFO = 1, SCONCE_LOG_WARNING = 2, SCONCE_LOG_ERROR = 3 };

/* `message` is valid during the call. */
typedef void(SCONCE_CALL* sconce_log_callback)(void* user, int32_t level, const char* message);

/* Sends lines of `level` and above to `callback`; NULL removes it. On return the previous callback has had its
 * lines and is not called again. */
SCONCE_API sconce_status SCONCE_CALL sconce_log_to_callback(sconce_log_callback callback, void* user, int32_t level);

/* Appends to `path`, which rotates at `max_bytes` through `old_files` more files. NULL flushes and closes it. */
SCONCE_API sconce_status SCONCE_CALL sconce_log_to_file(const char* path, int32_t level, uint64_t max_bytes,
                                                        uint32_t old_files);

#ifdef __cplusplus
}
#endif

#endif
