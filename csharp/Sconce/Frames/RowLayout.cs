using System;

namespace Sconce;

/// <summary>How many bytes a plane's rows take. The native library checks the same again.</summary>
internal readonly struct RowLayout
{
    private readonly long _rowBits;

    public RowLayout(int width, int height, FrameFormat format, int stride)
    {
        Width = width;
        Height = height;
        Format = format;
        Stride = stride;

        // A PFNC code has its bits for each pixel in its third byte.
        _rowBits = (long)width * (((int)format >> 16) & 0xFF) / Planes;
    }

    public int Width { get; }

    public int Height { get; }

    public FrameFormat Format { get; }

    public int Stride { get; }

    public Exception? Fault =>
        Require.RangeFault(Width, 1, int.MaxValue, "width") ?? Require.RangeFault(Height, 1, int.MaxValue, "height");

    public int Planes => Format is FrameFormat.Rgb8Planar or FrameFormat.Rgb16Planar ? 3 : 1;

    /// <summary>From the lowest byte of one plane's pixels to the highest. The last row needs no padding.</summary>
    public long Extent => Stride == 0 ? (_rowBits * Height + 7) / 8 : Pitch * (Height - 1) + (_rowBits + 7) / 8;

    /// <summary>From one plane to the next, where they share a buffer.</summary>
    public long PlaneStep => Stride == 0 ? Extent : Pitch * Height;

    public long TotalExtent => PlaneStep * (Planes - 1) + Extent;

    private long Pitch => Math.Abs((long)Stride);

    /// <summary>The plane whose top row starts at that address.</summary>
    public Plane At(IntPtr topRow, long size, string name) => topRow == IntPtr.Zero
        ? Plane.Faulty(new ArgumentNullException(name))
        : new(null, (long)topRow - (Stride < 0 ? Pitch * (Height - 1) : 0), size);
}
