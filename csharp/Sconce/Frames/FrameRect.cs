using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>A rectangle of whole pixels, from a frame's top left.</summary>
public readonly record struct FrameRect
{
    /// <summary>Creates one. A frame takes none with a negative value.</summary>
    public FrameRect(int x, int y, int width, int height)
    {
        X = x;
        Y = y;
        Width = width;
        Height = height;
    }

    internal FrameRect(sconce_rect rect) : this((int)rect.x, (int)rect.y, (int)rect.width, (int)rect.height) { }

    /// <summary>The first column.</summary>
    public int X { get; }

    /// <summary>The first row.</summary>
    public int Y { get; }

    /// <summary>The number of columns.</summary>
    public int Width { get; }

    /// <summary>The number of rows.</summary>
    public int Height { get; }

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"{Width} x {Height} at ({X}, {Y})");

    internal sconce_rect ToNative() => new() { x = (uint)X, y = (uint)Y, width = (uint)Width, height = (uint)Height };
}
