using System;
using Sconce.Interop;
using static Sconce.Interop.Imports;

namespace Sconce;

/// <summary>How much native memory a result holds, for the garbage collector.</summary>
internal static unsafe class ResultSize
{
    /// <summary>For its lists and texts.</summary>
    private const long Allowance = 4096;

    /// <summary>It asks only for what the task can have, since asking in vain costs a native exception.</summary>
    public static long Of(IntPtr result, in RunSettings settings)
    {
        var info = new sconce_result_info { struct_size = (uint)sizeof(sconce_result_info) };
        var tensor = new sconce_tensor { struct_size = (uint)sizeof(sconce_tensor) };
        sconce_result_get_info(result, &info);
        ulong bytes = info.task switch
        {
            ModelTask.Classify or ModelTask.Obb or ModelTask.Pose => 0,
            ModelTask.Raw => Tensors(result),
            ModelTask.Segment => Masks(result)
                + (sconce_result_probabilities(result, &tensor) == SconceStatus.Ok ? tensor.size : 0),
            ModelTask.Detect => BoxMasks(result),
            _ => Masks(result) + BoxMasks(result)
                + (sconce_result_heat_map(result, &tensor) == SconceStatus.Ok ? tensor.size : 0),
        };
        if ((settings.Flags & SubmitFlags.KeepInput) != 0 && sconce_result_input(result, &tensor) == SconceStatus.Ok)
            bytes += tensor.size;
        return Allowance + (long)bytes;
    }

    private static ulong Masks(IntPtr result)
    {
        var mask = new sconce_mask { struct_size = (uint)sizeof(sconce_mask) };
        ulong bytes = 0;
        for (uint stage = 0; ; stage++)
        {
            SconceStatus status = sconce_result_stage_mask(result, stage, &mask);
            if (status == SconceStatus.Ok) bytes += (ulong)mask.width * mask.height * mask.bytes_per_pixel;
            else if (status != SconceStatus.NotComputed) return bytes;
        }
    }

    private static ulong BoxMasks(IntPtr result)
    {
        var mask = new sconce_box_mask { struct_size = (uint)sizeof(sconce_box_mask) };
        ulong bytes = 0;
        for (uint i = 0; sconce_result_box_mask(result, i, &mask) == SconceStatus.Ok; i++)
            bytes += (ulong)mask.bounds.width * mask.bounds.height;
        return bytes;
    }

    private static ulong Tensors(IntPtr result)
    {
        var tensor = new sconce_tensor { struct_size = (uint)sizeof(sconce_tensor) };
        ulong bytes = 0;
        for (uint i = 0; sconce_result_tensor(result, i, &tensor) == SconceStatus.Ok; i++) bytes += tensor.size;
        return bytes;
    }
}
