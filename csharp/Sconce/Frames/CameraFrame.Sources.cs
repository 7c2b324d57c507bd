using System;
using Sconce.Interop;

namespace Sconce;

#pragma warning disable CA1031 // The frame carries the exception to the call that uses it.

public readonly partial struct CameraFrame
{
    /// <summary>Refers to pixels in an array.</summary>
    /// <param name="pixels">The rows, in the order in which they lie in memory.</param>
    /// <param name="width">The number of columns.</param>
    /// <param name="height">The number of rows.</param>
    /// <param name="format">How the pixels lie in memory.</param>
    /// <param name="stride">Bytes from one row to the one below it. 0: no padding. Negative: bottom row first.</param>
    /// <param name="offset">The index in <paramref name="pixels"/> at which they start.</param>
    public static CameraFrame FromArray(
        byte[] pixels, int width, int height, FrameFormat format, int stride = 0, int offset = 0) =>
        new(new RowLayout(width, height, format, stride), InArray(pixels, sizeof(byte), offset, nameof(pixels)));

    /// <summary>Refers to samples of two bytes in an array. The stride is in bytes all the same.</summary>
    /// <inheritdoc cref="FromArray(byte[], int, int, FrameFormat, int, int)" path="/param"/>
    [CLSCompliant(false)]
    public static CameraFrame FromArray(
        ushort[] pixels, int width, int height, FrameFormat format, int stride = 0, int offset = 0) => new(
        new RowLayout(width, height, format, stride),
        HasWordSamples(format)
            ? InArray(pixels, sizeof(ushort), offset, nameof(pixels))
            : NotOf("samples of two bytes", format));

    /// <summary>Refers to floats in an array, such as a height map. The stride is in bytes all the same.</summary>
    /// <inheritdoc cref="FromArray(byte[], int, int, FrameFormat, int, int)" path="/param"/>
    public static CameraFrame FromArray(
        float[] pixels, int width, int height, FrameFormat format, int stride = 0, int offset = 0) => new(
        new RowLayout(width, height, format, stride),
        format is FrameFormat.Mono32f or FrameFormat.Rgb32f
            ? InArray(pixels, sizeof(float), offset, nameof(pixels))
            : NotOf("floats", format));

    /// <summary>
    /// Refers to pixels by their top row, as OpenCvSharp, HALCON and <c>BitmapData.Scan0</c> give it.
    /// </summary>
    /// <remarks>
    /// Nothing can check that the memory is as large as the layout says. Where its size is known, prefer
    /// <see cref="FromBuffer(IntPtr, long, int, int, FrameFormat, int)"/>.
    /// </remarks>
    /// <param name="topRow">The top left pixel, which with a negative stride is not the lowest address.</param>
    /// <param name="width">The number of columns.</param>
    /// <param name="height">The number of rows.</param>
    /// <param name="format">How the pixels lie in memory.</param>
    /// <param name="stride">Bytes from one row to the one below it. 0: no padding. Negative: bottom row first.</param>
    public static CameraFrame FromPointer(IntPtr topRow, int width, int height, FrameFormat format, int stride = 0)
    {
        var layout = new RowLayout(width, height, format, stride);
        return new(layout, layout.At(topRow, layout.TotalExtent, nameof(topRow)));
    }

    /// <summary>
    /// Refers to pixels in native memory of a known size, as camera SDKs give it. Nothing outside is read.
    /// </summary>
    /// <param name="start">The lowest address, whatever the sign of the stride.</param>
    /// <param name="size">The number of bytes there.</param>
    /// <param name="width">The number of columns.</param>
    /// <param name="height">The number of rows.</param>
    /// <param name="format">How the pixels lie in memory.</param>
    /// <param name="stride">Bytes from one row to the one below it. 0: no padding. Negative: bottom row first.</param>
    public static CameraFrame FromBuffer(
        IntPtr start, long size, int width, int height, FrameFormat format, int stride = 0)
    {
        Plane all = start == IntPtr.Zero ? Plane.Faulty(new ArgumentNullException(nameof(start)))
            : Require.RangeFault(size, 0, long.MaxValue, nameof(size)) is { } fault ? Plane.Faulty(fault)
            : new Plane(null, (long)start, size);
        return new(new RowLayout(width, height, format, stride), all);
    }

    /// <summary>
    /// Refers to pixels in a lent buffer. They are not copied, so leave them alone until the result is there.
    /// </summary>
    /// <param name="buffer">From <see cref="Model.Lend"/> of any model.</param>
    /// <param name="width">The number of columns.</param>
    /// <param name="height">The number of rows.</param>
    /// <param name="format">How the pixels lie in memory.</param>
    /// <param name="stride">Bytes from one row to the one below it. 0: no padding. Negative: bottom row first.</param>
    /// <param name="offset">The byte of the buffer at which they start.</param>
    public static CameraFrame FromBuffer(
        LentBuffer buffer, int width, int height, FrameFormat format, int stride = 0, long offset = 0) =>
        new(new RowLayout(width, height, format, stride), Plane.In(buffer, buffer?.Size, 1, offset, nameof(buffer)));

    /// <summary>Refers to three planes by their top rows, as HALCON's <c>GetImagePointer3</c> gives them.</summary>
    /// <param name="red">The red plane.</param>
    /// <param name="green">The green plane.</param>
    /// <param name="blue">The blue plane.</param>
    /// <param name="width">The number of columns.</param>
    /// <param name="height">The number of rows.</param>
    /// <param name="format">A planar format.</param>
    /// <param name="stride">Bytes from one row to the one below it. 0: no padding. Negative: bottom row first.</param>
    public static CameraFrame FromPlanes(
        IntPtr red, IntPtr green, IntPtr blue, int width, int height, FrameFormat format, int stride = 0)
    {
        var layout = new RowLayout(width, height, format, stride);
        return new(
            layout,
            layout.At(red, layout.Extent, nameof(red)),
            layout.At(green, layout.Extent, nameof(green)),
            layout.At(blue, layout.Extent, nameof(blue)));
    }

    /// <summary>Refers to three planes in an array each.</summary>
    /// <inheritdoc cref="FromPlanes(IntPtr, IntPtr, IntPtr, int, int, FrameFormat, int)" path="/param"/>
    public static CameraFrame FromPlanes(
        byte[] red, byte[] green, byte[] blue, int width, int height, FrameFormat format, int stride = 0) => new(
        new RowLayout(width, height, format, stride),
        InArray(red, sizeof(byte), 0, nameof(red)),
        InArray(green, sizeof(byte), 0, nameof(green)),
        InArray(blue, sizeof(byte), 0, nameof(blue)));

    /// <summary>
    /// Decodes a PNG, JPEG, BMP, GIF, TIFF, WebP, PNM or DICOM file at its full depth. A frame from
    /// <see cref="ModelOptions.SaveFailedFolder"/> comes back as it was run.
    /// </summary>
    /// <remarks>
    /// The frame carries a <see cref="SconceFileException"/> if the file cannot be read, and an
    /// <see cref="InvalidImageException"/> if it cannot be decoded. A model gets the file as its
    /// <see cref="ModelDescription.DecodeOptions"/> read it.
    /// </remarks>
    public static CameraFrame FromFile(string path, DecodeOptions options = DecodeOptions.None)
    {
        try
        {
            CameraFrame frame = Decode(path, options);
            return new(frame, new SourceFile(path, options, frame));
        }
        catch (Exception fault)
        {
            return new(fault);
        }
    }

#if NETFRAMEWORK
    /// <summary>Copies a bitmap's pixels, so it may be changed or disposed at once.</summary>
    /// <remarks>
    /// A palette of greys gives Mono8, and any other is expanded. Alpha is ignored. To avoid the copy, lock the bits
    /// and use <see cref="FromPointer"/>.
    /// </remarks>
    public static CameraFrame FromBitmap(System.Drawing.Bitmap bitmap)
    {
        try
        {
            return BitmapPixels.Copy(Require.NotNull(bitmap, nameof(bitmap)));
        }
        catch (Exception fault)
        {
            return new(fault);
        }
    }
#endif

#if NET
    /// <summary>Refers to pixels in a span.</summary>
    /// <inheritdoc cref="FromArray(byte[], int, int, FrameFormat, int, int)" path="/param[@name!='offset']"/>
    public static SpanFrame FromSpan(
        ReadOnlySpan<byte> pixels, int width, int height, FrameFormat format, int stride = 0) =>
        new(pixels, new CameraFrame(new RowLayout(width, height, format, stride), default));

    internal CameraFrame MovedTo(IntPtr start, long size) =>
        _fault is not null ? this : new(new CameraFrame(_layout, new Plane(null, start, size)), _settings);
#endif

    internal static unsafe CameraFrame Decode(string path, DecodeOptions options)
    {
        byte[] name = Utf8.Encode(path, nameof(path));
        var found = new sconce_frame { struct_size = (uint)sizeof(sconce_frame) };
        using (FrontLibrary.Instance.Decode(name, options, &found)) return CopyOf(found);
    }

    /// <summary>A frame of the native library's, in managed memory.</summary>
    internal static unsafe CameraFrame CopyOf(in sconce_frame found)
    {
        sconce_plane plane = found.planes_0;
        int width = (int)found.width, height = (int)found.height, stride = (int)plane.stride;
        var format = (FrameFormat)found.pixel_format;
        CameraFrame native = found.planes_1.data == IntPtr.Zero
            ? FromBuffer(plane.data, (long)plane.size, width, height, format, stride)
            : FromPlanes(plane.data, found.planes_1.data, found.planes_2.data, width, height, format, stride);
        var copy = new CameraFrame(FromArray(native.ToArray(), width, height, format, stride), new FrameSettings
        {
            Tag = (long)found.tag,
            Region = new FrameRect(found.roi),
            Bits = (int)found.significant_bits,
            PixelSize = new PixelSize(found.pixel_width_mm, found.pixel_height_mm),
            Reference = found.reference == null ? null : CopyOf(*found.reference),
        });
        return found.camera == null ? copy : copy.WithCamera(Utf8.Decode(found.camera));
    }

    private static Plane InArray(Array? pixels, int elementBytes, int offset, string name) =>
        Plane.In(pixels, pixels?.Length, elementBytes, offset, name);

    private static Plane NotOf(string samples, FrameFormat format) =>
        Plane.Faulty(new ArgumentException($"{format} does not have {samples}. Pass a byte[].", nameof(format)));

    /// <summary>
    /// By the PFNC code, whose top byte is 1 for one sample a pixel, and whose third is the pixel's bits.
    /// </summary>
    private static bool HasWordSamples(FrameFormat format) => (int)format >> 16 is 0x0110 or 0x0230;
}
