using System;
using System.Runtime.InteropServices;
using static System.Runtime.InteropServices.CallingConvention;

// Everything that is imported is either loaded by full path beforehand, or is the system's own.
[assembly: DefaultDllImportSearchPaths(DllImportSearchPath.System32)]

namespace Sconce.Interop;

/// <summary>sconce.h, declaration for declaration. Text goes in as NUL-terminated UTF-8.</summary>
/// <remarks>
/// A result is a bare pointer-sized number wherever it may live for less than one call of ours, because a SafeHandle
/// for it would be an allocation for every frame.
/// </remarks>
internal static unsafe class Imports
{
    public const string Library = "sconce_native.dll";
    public const int AbiMajor = 1;
    public const int AbiMinor = 5;
    public const int MaxRank = 8;
    public const uint BitsUnknown = uint.MaxValue;
    public const ulong WaitForever = ulong.MaxValue;

    [UnmanagedFunctionPointer(Cdecl)]
    public delegate void sconce_completion(IntPtr user, ulong tag, SconceStatus status, IntPtr result, byte* message);

    [UnmanagedFunctionPointer(Cdecl)]
    public delegate void sconce_log_callback(IntPtr user, SconceLogLevel level, byte* message);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern byte* sconce_last_error();

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern byte* sconce_status_name(SconceStatus status);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern byte* sconce_version();

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern uint sconce_abi_version();

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_build_info(byte* json, ulong capacity, out ulong needed);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_release(IntPtr handle);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_open(byte[] path, byte[]? options, out ModelHandle model);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_open_memory(
        byte[] bytes, ulong size, byte[]? recipe, byte[]? options, out ModelHandle model);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_swap(ModelHandle model, byte[] path, byte[]? options);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_swap_memory(
        ModelHandle model, byte[] bytes, ulong size, byte[]? recipe, byte[]? options);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_swap_product(ModelHandle model, sconce_product* product);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_set_rules(ModelHandle model, byte[]? json, out ulong revision);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_get_rules(ModelHandle model, byte* json, ulong capacity, out ulong needed);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_self_check(ModelHandle model);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_drain(ModelHandle model, ulong timeout_us);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_trim(ModelHandle model);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_describe(ModelHandle model, byte* json, ulong capacity, out ulong needed);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_inspect(
        byte[] path, byte[]? options, out BufferHandle buffer, out byte* json);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_get_statistics(ModelHandle model, sconce_statistics* statistics);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_get_health(ModelHandle model, sconce_health* health);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_doctor(
        byte[]? model_path, byte[]? options, byte[]? log_folder, out BufferHandle buffer, out byte* json);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_learn(
        byte[] good_folder, byte[] backbone_path, byte[] model_path, byte[]? options, out BufferHandle buffer,
        out byte* json);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_lend(
        ModelHandle model, ulong size, out BufferHandle buffer, out IntPtr data);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_decode_file(
        byte[] path, DecodeOptions flags, out BufferHandle buffer, sconce_frame* frame);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_image_open(
        byte[] path, DecodeOptions flags, out ImageHandle image, out uint count);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_image_decode(
        ImageHandle image, uint index, out BufferHandle buffer, sconce_frame* frame);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_run(ModelHandle model, sconce_frame* frame, out IntPtr result);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_run_encoded(
        ModelHandle model, byte[] bytes, ulong size, DecodeOptions flags, ulong tag, out IntPtr result);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_run_batch(
        ModelHandle model, sconce_frame* frames, uint count, IntPtr* results);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_run_tensors(
        ModelHandle model, sconce_tensor* inputs, uint count, ulong tag, out IntPtr result);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_submit(
        ModelHandle model, sconce_frame* frame, sconce_submission* submission, IntPtr* request);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_wait(IntPtr request, ulong timeout_us, out IntPtr result);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_cancel(IntPtr request);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_web_open(ModelHandle model, ulong first_row, out WebHandle web);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_web_push(WebHandle web, sconce_frame* strip, out IntPtr result);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_web_flush(WebHandle web, out IntPtr result);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_get_info(IntPtr result, sconce_result_info* info);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_count(IntPtr result, ResultList list, out uint count);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_item(IntPtr result, ResultList list, uint index, sconce_item* item);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_copy_items(
        IntPtr result, ResultList list, sconce_item* items, uint capacity, out uint count);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_shape(IntPtr result, uint index, sconce_shape* shape);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_copy_contour(
        IntPtr result, uint index, double* points, uint capacity, out uint count);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_measures(
        IntPtr result, ResultList list, uint index, Unit unit, sconce_measures* measures);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_rotated_box(IntPtr result, uint index, sconce_rotated_box* box);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_copy_keypoints(
        IntPtr result, uint index, double* points, uint capacity, out uint count);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_verdict(IntPtr result, out Verdict verdict);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_reason(IntPtr result, uint index, sconce_reason* reason);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_json(IntPtr result, byte* json, ulong capacity, out ulong needed);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_mask(IntPtr result, sconce_mask* mask);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_stage_mask(IntPtr result, uint stage, sconce_mask* mask);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_copy_mask(
        ResultHandle result, IntPtr data, ulong capacity, long stride);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_box_mask(IntPtr result, uint index, sconce_box_mask* mask);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_anomaly_score(IntPtr result, out double score);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_heat_map(IntPtr result, sconce_tensor* tensor);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_probabilities(IntPtr result, sconce_tensor* tensor);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_input(IntPtr result, sconce_tensor* tensor);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_tensor(IntPtr result, uint index, sconce_tensor* tensor);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_copy_tensor(
        ResultHandle result, uint index, IntPtr data, ulong capacity);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_operator(IntPtr result, uint index, sconce_operator_time* time);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_save_mask(ResultHandle result, byte[] path);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_save_box_mask(ResultHandle result, uint index, byte[] path);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_overlay(
        ResultHandle result, sconce_frame* frame, out BufferHandle buffer, sconce_frame* overlay);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_result_save_overlay(ResultHandle result, sconce_frame* frame, byte[] path);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_log_to_callback(
        sconce_log_callback? callback, IntPtr user, SconceLogLevel level);

    [DllImport(Library, CallingConvention = Cdecl, ExactSpelling = true)]
    public static extern SconceStatus sconce_log_to_file(
        byte[]? path, SconceLogLevel level, ulong max_bytes, uint old_files);
}
