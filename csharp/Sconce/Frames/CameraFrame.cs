using System;
using System.Runtime.ExceptionServices;
using Sconce.Interop;

namespace Sconce;

/// <summary>
/// Pixels and their layout. It refers to the pixels and does not own them, so making one costs nothing.
/// </summary>
/// <remarks>
/// <para>
/// The pixels are free again as soon as a call that takes the frame returns, <c>RunAsync</c> included. Only those in a
/// <see cref="LentBuffer"/> are read in place, and must be left alone until the result is there.
/// </para>
/// <para>
/// A stride is the number of bytes from one row to the one below it. 0 means no padding. A negative one means that the
/// bottom row comes first in memory. The planes of a planar format follow one another, or come from
/// <see cref="FromPlanes(IntPtr, IntPtr, IntPtr, int, int, FrameFormat, int)"/>.
/// </para>
/// <para>
/// Making a frame never throws. A wrong argument or a file that cannot be read gives a frame that carries the
/// exception, and every use of the frame throws it. So <see cref="Model.RunInto(CameraFrame, Result, RunOptions)"/>
/// empties its result even then. <see cref="ThrowIfFaulted"/> throws it at once.
/// </para>
/// </remarks>
#pragma warning disable CA1815 // Equal pixels and the same pixels are both plausible meanings, so it has neither.
public readonly partial struct CameraFrame
#pragma warning restore CA1815
{
    private const int UnknownBits = unchecked((int)Imports.BitsUnknown);

    private readonly RowLayout _layout;
    private readonly FrameRect _region;
    private readonly int _bits;
    private readonly ExceptionDispatchInfo? _fault;
    private readonly ColorFile? _file;

    private CameraFrame(Exception? fault) => _fault = fault is null ? null : ExceptionDispatchInfo.Capture(fault);

    private CameraFrame(in RowLayout layout, Plane first, Plane second, Plane third)
        : this(layout.Fault ?? first.Fault ?? second.Fault ?? third.Fault ?? (layout.Planes == 3
            ? null
            : new ArgumentException($"The format, {layout.Format}, is not planar.")))
    {
        _layout = layout;
        First = first;
        Second = second;
        Third = third;
    }

    private CameraFrame(in RowLayout layout, Plane all) : this(layout.Fault ?? all.Fault)
    {
        _layout = layout;
        if (layout.Planes == 1)
        {
            First = all;
            return;
        }

        // What a short buffer lacks shows in the last planes, where the native check finds it.
        long step = layout.PlaneStep;
        First = all.Part(0, Math.Min(step, all.Size));
        Second = all.Part(step, Math.Min(step, all.Size - First.Size));
        Third = all.Part(2 * step, all.Size - First.Size - Second.Size);
    }

    private CameraFrame(in CameraFrame frame, ColorFile file)
    {
        this = frame;
        _file = file;
    }

    private CameraFrame(in CameraFrame frame, long tag, FrameRect region, int bits, Exception? fault = null)
    {
        this = frame;
        if (fault is not null) _fault ??= ExceptionDispatchInfo.Capture(fault);
        Tag = tag;
        _region = region;
        _bits = bits;
    }

    /// <summary>The number of columns.</summary>
    public int Width => Layout.Width;

    /// <summary>The number of rows.</summary>
    public int Height => Layout.Height;

    /// <summary>How the pixels lie in memory.</summary>
    public FrameFormat Format => Layout.Format;

    /// <summary>Bytes from one row to the one below it, or 0 for no padding.</summary>
    public int Stride => Layout.Stride;

    /// <summary>Your own number for the frame. It comes back in the result, in exceptions and in the log.</summary>
    public long Tag { get; }

    /// <summary>
    /// The only part that is read, or null for all. Results are in the whole frame's pixels either way.
    /// </summary>
    public FrameRect? RegionOfInterest => _region.Width == 0 ? null : _region;

    /// <summary>
    /// How many low bits of a 16-bit format hold the signal. 0: as the recipe says. Null: a 16-bit file whose values
    /// would also fit in fewer bits. Such a file, or such a frame, runs only if this or the recipe gives the number.
    /// </summary>
    public int? SignificantBits => _bits == UnknownBits ? null : _bits;

    internal Plane First { get; }

    internal Plane Second { get; }

    internal Plane Third { get; }

    internal bool IsColorFile => _file is not null;

    private RowLayout Layout => _fault is null ? _layout : ThrowIfFaulted()._layout;

    /// <summary>Throws what went wrong while the frame was made, if anything did.</summary>
    /// <returns>The same frame.</returns>
    public CameraFrame ThrowIfFaulted()
    {
        if (_fault?.SourceException is SconceException ours) ours.Tag = Tag;
        _fault?.Throw();
        return this;
    }

    /// <summary>The same frame with a <see cref="Tag"/>.</summary>
    public CameraFrame WithTag(long tag) => new(this, tag, _region, _bits);

    /// <summary>The same frame with a <see cref="RegionOfInterest"/>, which must not be empty.</summary>
    public CameraFrame WithRegionOfInterest(FrameRect? region) =>
        new(this, Tag, region.GetValueOrDefault(), _bits, region switch
        {
            { X: < 0 } or { Y: < 0 } or { Width: < 0 } or { Height: < 0 } =>
                new ArgumentOutOfRangeException(nameof(region), $"The region, {region}, has a negative value."),
            { Width: 0 } or { Height: 0 } =>
                new ArgumentException($"The region of interest, {region}, is empty.", nameof(region)),
            _ => null,
        });

    /// <summary>The same frame with <see cref="SignificantBits"/>, such as 12 for a 12-bit signal in Mono16.</summary>
    public CameraFrame WithSignificantBits(int bits) =>
        new(this, Tag, _region, bits, Require.RangeFault(bits, 0, 16, nameof(bits)));

    /// <summary>
    /// Copies the pixels as they lie, with the frame's <see cref="Stride"/>, one plane after another.
    /// </summary>
    public byte[] ToArray()
    {
        RequirePixels();
        byte[] pixels = Storage.Allocate<byte>(_layout.TotalExtent);
        CopyPlane(First, pixels, 0);
        if (_layout.Planes == 1) return pixels;
        CopyPlane(Second, pixels, _layout.PlaneStep);
        CopyPlane(Third, pixels, 2 * _layout.PlaneStep);
        return pixels;
    }

    /// <inheritdoc/>
    public override string ToString() => _fault is null
        ? FormattableString.Invariant($"{Width} x {Height} {Format}")
        : $"no frame: {_fault.SourceException.Message}";

    internal CameraFrame DecodedAsGray()
    {
        CameraFrame gray = ThrowIfFaulted()._file!.Gray;
        return new(gray, Tag, _region, _bits);
    }

    internal void RequirePixels()
    {
        if (Width == 0) throw new ArgumentException("The frame is empty. Make one with a CameraFrame.From method.");
    }

    private unsafe void CopyPlane(Plane plane, byte[] pixels, long offset)
    {
        long needed = _layout.Extent;
        if (plane.Size < needed)
        {
            throw SconceStatus.Frame.ToException(
                FormattableString.Invariant($"the buffer holds {plane.Size} bytes, but {this} needs {needed}"), Tag);
        }

        using PinnedPlane source = plane.Pin();
        fixed (byte* target = pixels)
            Buffer.MemoryCopy((void*)source.Address, target + offset, pixels.Length - offset, needed);
    }
}
