using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>
/// A result that is still in Sconce's memory, to write pictures from or to copy straight to their place.
/// </summary>
/// <remarks>
/// It outlives its model, and counts against <see cref="ModelOptions.PinnedLimit"/> until it is disposed.
/// </remarks>
public sealed class NativeResult : IDisposable
{
    private readonly ResultHandle _handle = new();
    private readonly ResultReader _reader;
    private readonly RunSettings _settings;
    private readonly ModelDescription? _description;

    internal NativeResult(IntPtr result, ResultReader reader, RunSettings settings, ModelDescription? description)
    {
        _description = description;
        _handle.Adopt(result);
        _handle.AddMemoryPressure(ResultSize.Of(result, settings));
        _reader = reader;
        _settings = settings;
    }

    /// <summary>Copies it to managed memory, less what <see cref="RunOptions.Skip"/> named.</summary>
    public Result ToResult() => Read(new Result());

    /// <summary>The same into a result whose memory is reused.</summary>
    public void CopyTo(Result result) => Read(Require.NotNull(result, nameof(result)));

    /// <summary>One line with the fields of the command line's rows, less masks, maps and tensor values.</summary>
    public string ToJson()
    {
        IntPtr result = _handle.Hold();
        try
        {
            return ResultReader.Json(result);
        }
        finally
        {
            _handle.DangerousRelease();
        }
    }

    /// <summary>Copies the mask's class ids into native memory, such as a bitmap's. Padding is left as it is.</summary>
    /// <param name="start">The lowest address, whatever the sign of the stride.</param>
    /// <param name="size">The number of bytes there.</param>
    /// <param name="stride">Bytes from one row to the one below it. 0: no padding. Negative: bottom row first.</param>
    public void CopyMaskTo(IntPtr start, long size, int stride = 0)
    {
        Require.InRange(size, 0, long.MaxValue, nameof(size));
        Imports.sconce_result_copy_mask(_handle, Require.NotZero(start, nameof(start)), (ulong)size, stride).Check();
    }

    /// <summary>Copies the mask's class ids into an array. Padding is left as it is.</summary>
    /// <param name="target">Where they go.</param>
    /// <param name="stride">Bytes from one row to the one below it. 0: no padding. Negative: bottom row first.</param>
    public void CopyMaskTo(byte[] target, int stride = 0)
    {
        using var pinned = new PinnedPlane(Require.NotNull(target, nameof(target)), 0);
        CopyMaskTo(pinned.Address, target.Length, stride);
    }

    /// <summary>
    /// Copies one of <see cref="Result.Tensors"/> into <paramref name="size"/> bytes of native memory.
    /// </summary>
    public void CopyTensorTo(int index, IntPtr start, long size)
    {
        Require.InRange(index, 0, int.MaxValue, nameof(index));
        Require.InRange(size, 0, long.MaxValue, nameof(size));
        Imports.sconce_result_copy_tensor(
            _handle, (uint)index, Require.NotZero(start, nameof(start)), (ulong)size).Check();
    }

    /// <summary>Writes a PNG whose values are class ids. The file appears whole or not at all.</summary>
    public void SaveMask(string path) =>
        Imports.sconce_result_save_mask(_handle, Utf8.Encode(path, nameof(path))).Check();

    /// <summary>
    /// Writes a PNG of the frame's size that is 255 on the object of one of <see cref="Result.Boxes"/>.
    /// </summary>
    public void SaveBoxMask(int index, string path)
    {
        Require.InRange(index, 0, int.MaxValue, nameof(index));
        Imports.sconce_result_save_box_mask(_handle, (uint)index, Utf8.Encode(path, nameof(path))).Check();
    }

    /// <summary>Draws the result and its verdict on <paramref name="frame"/>, the one that was run.</summary>
    /// <exception cref="InvalidFrameException">It is another frame, or its pixels have changed since.</exception>
    public unsafe OverlayImage DrawOverlay(CameraFrame frame)
    {
        using var pinned = new PinnedFrame(AsItRan(frame), out sconce_frame native);
        var drawn = new sconce_frame { struct_size = (uint)sizeof(sconce_frame) };
        Imports.sconce_result_overlay(_handle, &native, out BufferHandle buffer, &drawn).Check(frame.Tag);
        using (buffer) return new OverlayImage(drawn);
    }

    /// <summary>Writes the picture of <see cref="DrawOverlay"/> as a PNG.</summary>
    /// <inheritdoc cref="DrawOverlay" path="/exception"/>
    public unsafe void SaveOverlay(CameraFrame frame, string path)
    {
        using var pinned = new PinnedFrame(AsItRan(frame), out sconce_frame native);
        Imports.sconce_result_save_overlay(_handle, &native, Utf8.Encode(path, nameof(path))).Check(frame.Tag);
    }

    /// <summary>Gives its memory back.</summary>
    public void Dispose() => _handle.Dispose();

    private CameraFrame AsItRan(in CameraFrame frame) => _description?.AsItReads(frame) ?? frame;

    private Result Read(Result target)
    {
        target.Clear();
        IntPtr result = _handle.Hold();
        try
        {
            return _reader.Read(result, target, _settings.Asked, _settings.Skipped);
        }
        finally
        {
            _handle.DangerousRelease();
        }
    }
}
