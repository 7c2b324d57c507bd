#if NET
using System;

namespace Sconce;

/// <summary>A frame whose pixels are in a span, from <see cref="CameraFrame.FromSpan"/>.</summary>
public readonly ref struct SpanFrame
{
    private readonly CameraFrame _layout;

    internal SpanFrame(ReadOnlySpan<byte> pixels, CameraFrame layout)
    {
        Pixels = pixels;
        _layout = layout;
    }

    internal ReadOnlySpan<byte> Pixels { get; }

    /// <inheritdoc cref="CameraFrame.WithTag"/>
    public SpanFrame WithTag(long tag) => new(Pixels, _layout.WithTag(tag));

    /// <inheritdoc cref="CameraFrame.WithRegionOfInterest"/>
    public SpanFrame WithRegionOfInterest(FrameRect? region) => new(Pixels, _layout.WithRegionOfInterest(region));

    /// <inheritdoc cref="CameraFrame.WithSignificantBits"/>
    public SpanFrame WithSignificantBits(int bits) => new(Pixels, _layout.WithSignificantBits(bits));

    /// <inheritdoc cref="CameraFrame.WithPixelSize"/>
    public SpanFrame WithPixelSize(PixelSize size) => new(Pixels, _layout.WithPixelSize(size));

    /// <inheritdoc cref="CameraFrame.WithCamera"/>
    public SpanFrame WithCamera(string name) => new(Pixels, _layout.WithCamera(name));

    /// <inheritdoc cref="CameraFrame.WithReference"/>
    public SpanFrame WithReference(CameraFrame reference) => new(Pixels, _layout.WithReference(reference));

    internal unsafe CameraFrame FixedAt(byte* start) => _layout.MovedTo((IntPtr)start, Pixels.Length);
}
#endif
