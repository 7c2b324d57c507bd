using System;
using System.Runtime.InteropServices;

namespace Sconce.Interop;

// The structs of sconce.h under their own names, so that a test can hold each field against the header.

internal enum ResultList
{
    Classes = 1,
    Regions = 2,
    Tensors = 3,
    Operators = 4,
    Boxes = 5,
    Reasons = 6,
}

internal enum Unit
{
    Pixels = 1,
    Millimeters = 2,
}

[Flags]
internal enum SubmitFlags : uint
{
    Profile = 1,
    KeepInput = 2,
    Backlog = 4,
}

[StructLayout(LayoutKind.Sequential)]
internal struct sconce_plane
{
    public IntPtr data;
    public ulong size;
    public long stride;
}

[StructLayout(LayoutKind.Sequential)]
internal struct sconce_rect
{
    public uint x, y, width, height;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct sconce_frame
{
    public uint struct_size;
    public uint pixel_format;
    public uint width, height;
    public sconce_plane planes_0, planes_1, planes_2;
    public sconce_rect roi;
    public ulong tag;
    public uint significant_bits;
    public uint reserved;
    public double pixel_width_mm, pixel_height_mm;
    public byte* camera;
    public sconce_frame* reference;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct sconce_tensor
{
    public uint struct_size;
    public TensorType type;
    public uint rank;
    public uint reserved;
    public fixed long shape[Imports.MaxRank];
    public ulong size;
    public void* data;
    public byte* name;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct sconce_product
{
    public uint struct_size;
    public uint reserved;
    public ulong size;
    public void* bytes;
    public byte* path;
    public byte* recipe;
    public byte* rules;
    public byte* options;
}

[StructLayout(LayoutKind.Sequential)]
internal struct sconce_statistics
{
    public uint struct_size;
    public uint in_flight;
    public ulong submitted, completed, failed, refused, dropped, expired, cancelled;
    public ulong pinned_bytes, pinned_in_use, pinned_allocations;
    public ulong pool_bytes, pool_in_use, pool_peak, pool_allocations, pool_limit;
    public ulong card_used, card_total;
    public ulong process_bytes;
    public ulong worker_bytes;
}

[StructLayout(LayoutKind.Sequential)]
internal struct sconce_health
{
    public uint struct_size;
    public ModelState state;
    public uint worker_id;
    public uint restarts;
    public SconceStatus last_fault;
    public uint swaps;
    public double p50_ms, p95_ms, p99_ms, max_ms;
    public ulong submitted, completed, failed, in_flight;
    public ulong pinned_bytes, pool_bytes, process_bytes, worker_bytes;
    public uint threads, descriptors;
    public ulong refused, dropped, expired, cancelled;
    public uint waiting;
    public uint callbacks_waiting;
    public double oldest_ms;
}

[StructLayout(LayoutKind.Sequential)]
internal struct sconce_submission
{
    public uint struct_size;
    public SubmitFlags flags;
    public ulong deadline_us;
    public IntPtr callback;
    public IntPtr user;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct sconce_result_info
{
    public uint struct_size;
    public ModelTask task;
    public uint width, height;
    public ulong tag;
    public double queue_ms, upload_ms, preprocess_ms, network_ms, postprocess_ms, total_ms;
    public byte* model_name;
    public byte* model_sha256;
    public byte* recipe_sha256;
    public byte* rules_sha256;
    public byte* device;
    public byte* precision;
    public ulong rules_revision;
    public byte* engine;
    public double pixel_width_mm, pixel_height_mm;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct sconce_item
{
    public uint struct_size;
    public int id;
    public double score;
    public double x, y, width, height;
    public ulong area;
    public uint stage;
    public int parent;
    public byte* label;
    public ulong row;
    public ResultList parent_list;
    public uint reserved;
}

[StructLayout(LayoutKind.Sequential)]
internal struct sconce_shape
{
    public uint struct_size;
    public uint contour_points;
    public double centroid_x, centroid_y;
    public double center_x, center_y;
    public double length, breadth;
    public double angle;
}

[StructLayout(LayoutKind.Sequential)]
internal struct sconce_measures
{
    public uint struct_size;
    public uint reserved;
    public double x, y, width, height;
    public double area;
    public double perimeter;
    public double centroid_x, centroid_y;
    public double length, breadth, angle;
}

[StructLayout(LayoutKind.Sequential)]
internal struct sconce_rotated_box
{
    public uint struct_size;
    public uint reserved;
    public double center_x, center_y, width, height;
    public double angle;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct sconce_reason
{
    public uint struct_size;
    public uint rule;
    public ResultList list;
    public int index;
    public byte* name;
    public byte* text;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct sconce_mask
{
    public uint struct_size;
    public uint bytes_per_pixel;
    public uint width, height;
    public void* data;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct sconce_box_mask
{
    public uint struct_size;
    public uint reserved;
    public sconce_rect bounds;
    public byte* data;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct sconce_operator_time
{
    public uint struct_size;
    public uint calls;
    public double total_ms;
    public byte* name;
}
