using System;

namespace Sconce;

/// <summary>The size of one pixel on the part.</summary>
public readonly record struct PixelSize(double WidthMm, double HeightMm)
{
    /// <summary>A square pixel.</summary>
    public PixelSize(double millimeters) : this(millimeters, millimeters) { }

    /// <summary>Millimetres from one column to the next.</summary>
    public double WidthMm { get; } = WidthMm;

    /// <summary>Millimetres from one row to the next.</summary>
    public double HeightMm { get; } = HeightMm;

    /// <summary>As the option <c>pixel_size</c> takes it, such as <c>0.05x0.06mm</c>.</summary>
    public override string ToString() =>
        FormattableString.Invariant($"{WidthMm:0.###############}x{HeightMm:0.###############}mm");

    internal static PixelSize? Known(double width, double height) => width > 0 ? new PixelSize(width, height) : null;
}
