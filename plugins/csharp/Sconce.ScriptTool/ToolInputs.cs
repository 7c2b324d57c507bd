using System;

namespace Sconce.ScriptTool;

/// <summary>An image, as one of an array, a pointer, three planes or a file.</summary>
/// <remarks>
/// Each run clears those four, since the host may free its image. So the last part is never inspected as the next.
/// </remarks>
public sealed class ToolInputs : Terminals
{
    /// <summary>The rows, in the order in which they lie in memory.</summary>
    public byte[]? Pixels { get; set; }

    /// <summary>The top left pixel of the host's own image.</summary>
    public IntPtr TopRow { get; set; }

    /// <summary>The top left pixels of the red, green and blue planes, for a planar format.</summary>
    public IntPtr[]? Planes { get; set; }

    /// <summary>An image file, which needs no size or format.</summary>
    public string? ImagePath { get; set; }

    /// <summary>The number of columns.</summary>
    public int Width { get; set; }

    /// <summary>The number of rows.</summary>
    public int Height { get; set; }

    /// <summary>Bytes from one row to the one below it. 0: no padding. Negative: the rows run upward.</summary>
    public int Stride { get; set; }

    /// <summary>A GenICam PFNC code. By default Mono8.</summary>
    public int PixelFormat { get; set; } = (int)FrameFormat.Mono8;

    /// <summary>For a 16-bit format or file: how many low bits hold the signal. 0: as the recipe says.</summary>
    public int SignificantBits { get; set; }

    /// <summary>Yours, such as the part's number. It comes back in the JSON and in errors.</summary>
    public long Tag { get; set; }

    /// <summary>The name that chooses among the rules' <c>cameras</c>, or empty.</summary>
    public string? Camera { get; set; }

    internal CameraFrame ToFrame()
    {
        bool[] given = [Pixels is not null, TopRow != IntPtr.Zero, Planes is not null, ImagePath?.Length > 0];
        if (Array.FindAll(given, set => set).Length != 1)
            throw new ArgumentException("Set exactly one of Pixels, TopRow, Planes and ImagePath before each run.");
        if (Planes is { Length: not 3 }) throw new ArgumentException($"Planes has {Planes.Length} pointers, not 3.");
        var format = (FrameFormat)PixelFormat;
        CameraFrame frame = Pixels is not null ? CameraFrame.FromArray(Pixels, Width, Height, format, Stride)
            : TopRow != IntPtr.Zero ? CameraFrame.FromPointer(TopRow, Width, Height, format, Stride)
            : Planes is { } rgb ? CameraFrame.FromPlanes(rgb[0], rgb[1], rgb[2], Width, Height, format, Stride)
            : CameraFrame.FromFile(ImagePath!);
        if (Camera?.Length > 0) frame = frame.WithCamera(Camera);
        return (SignificantBits == 0 ? frame : frame.WithSignificantBits(SignificantBits)).WithTag(Tag);
    }

    internal void ForgetImage()
    {
        Pixels = null;
        TopRow = IntPtr.Zero;
        Planes = null;
        ImagePath = null;
    }
}
