using System;
using System.Runtime.CompilerServices;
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

    /// <summary>So that naming a camera for each frame allocates nothing.</summary>
    private static readonly ConditionalWeakTable<string, byte[]> CameraNames = new();

    private readonly RowLayout _layout;
    private readonly FrameSettings _settings;
    private readonly ExceptionDispatchInfo? _fault;
    private readonly SourceFile? _file;

    internal CameraFrame(Exception? fault) => _fault = fault is null ? null : ExceptionDispatchInfo.Capture(fault);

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

    internal CameraFrame(in CameraFrame frame, SourceFile file)
    {
        this = frame;
        _file = file;
    }

    private CameraFrame(in CameraFrame frame, in FrameSettings settings, Exception? fault = null)
    {
        this = frame;
        if (fault is not null) _fault ??= ExceptionDispatchInfo.Capture(fault);
        _settings = settings;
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
    public long Tag => _settings.Tag;

    /// <summary>
    /// The only part that is read, or null for all. Results are in the whole frame's pixels either way.
    /// </summary>
    public FrameRect? RegionOfInterest => _settings.Region.Width == 0 ? null : _settings.Region;

    /// <summary>
    /// How many low bits of a 16-bit format hold the signal. 0: as the recipe says. Null: a 16-bit file whose values
    /// would also fit in fewer bits. Such a file, or such a frame, runs only if this or the recipe gives the number.
    /// </summary>
    public int? SignificantBits => _settings.Bits == UnknownBits ? null : _settings.Bits;

    /// <summary>The size of a pixel on the part. Null: as the model's options or its recipe say.</summary>
    public PixelSize? PixelSize => Sconce.PixelSize.Known(_settings.PixelSize.WidthMm, _settings.PixelSize.HeightMm);

    /// <summary>The name that chooses among the rules' <c>cameras</c>, or null.</summary>
    public string? Camera => _settings.Camera;

    /// <summary>The good image that the network compares it with. Null: the model's fixed one.</summary>
    public CameraFrame? Reference => (CameraFrame?)_settings.Reference;

    internal byte[]? CameraText => _settings.CameraText;

    internal Plane First { get; }

    internal Plane Second { get; }

    internal Plane Third { get; }

    internal bool IsFromFile => _file is not null || Reference?._file is not null;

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
    public CameraFrame WithTag(long tag) => new(this, _settings with { Tag = tag });

    /// <summary>The same frame with a <see cref="RegionOfInterest"/>, which must not be empty.</summary>
    public CameraFrame WithRegionOfInterest(FrameRect? region) =>
        new(this, _settings with { Region = region.GetValueOrDefault() }, region switch
        {
            { X: < 0 } or { Y: < 0 } or { Width: < 0 } or { Height: < 0 } =>
                new ArgumentOutOfRangeException(nameof(region), $"The region, {region}, has a negative value."),
            { Width: 0 } or { Height: 0 } =>
                new ArgumentException($"The region of interest, {region}, is empty.", nameof(region)),
            _ => null,
        });

    /// <summary>The same frame with <see cref="SignificantBits"/>, such as 12 for a 12-bit signal in Mono16.</summary>
    public CameraFrame WithSignificantBits(int bits) =>
        new(this, _settings with { Bits = bits }, Require.RangeFault(bits, 0, 16, nameof(bits)));

    /// <summary>The same frame with a <see cref="PixelSize"/>.</summary>
    public CameraFrame WithPixelSize(PixelSize size) => new(
        this,
        _settings with { PixelSize = size },
        size is { WidthMm: > 0, HeightMm: > 0 }
            ? null
            : new ArgumentOutOfRangeException(nameof(size), $"The pixel size, {size}, must be above zero."));

    /// <summary>The same frame with a <see cref="Camera"/>.</summary>
    public CameraFrame WithCamera(string name)
    {
        try
        {
            byte[] text = CameraNames.GetValue(
                Require.NotNull(name, nameof(name)), static known => Utf8.Encode(known, nameof(name)));
            return new(this, _settings with { Camera = name, CameraText = text });
        }
        catch (ArgumentException fault)
        {
            return new(this, _settings, fault);
        }
    }

    /// <summary>The same frame with a <see cref="Reference"/>, which has the same width and height.</summary>
    public CameraFrame WithReference(CameraFrame reference) =>
        new(this, _settings with { Reference = reference }, reference._fault?.SourceException);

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

    /// <summary>With its file, and its reference's, read with those options too.</summary>
    internal CameraFrame DecodedWith(DecodeOptions options)
    {
        FrameSettings settings = ThrowIfFaulted()._settings;
        if (Reference is { IsFromFile: true } reference) settings.Reference = reference.DecodedWith(options);
        if (_file?.DecodedWith(options) is not { } form) return new(this, settings);
        if (form.Format == FrameFormat.Mono8 && Format != FrameFormat.Mono8) settings.Bits = 0;
        return new(form, settings);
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
