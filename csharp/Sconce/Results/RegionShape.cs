using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>A place in a frame. A pixel is a square, so the centre of the first lies at (0.5, 0.5).</summary>
public readonly record struct FramePoint(double X, double Y)
{
    /// <summary>The distance from the left edge.</summary>
    public double X { get; } = X;

    /// <summary>The distance from the top edge.</summary>
    public double Y { get; } = Y;

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"({X:0.###}, {Y:0.###})");
}

/// <summary>A region's outline and measures, in the frame's pixels.</summary>
public sealed class RegionShape
{
    internal RegionShape() { }

    /// <summary>The mean of its pixels' centres.</summary>
    public FramePoint Centroid { get; private set; }

    /// <summary>The centre of the smallest rotated box around it.</summary>
    public FramePoint Center { get; private set; }

    /// <summary>That box's long side.</summary>
    public double Length { get; private set; }

    /// <summary>That box's short side.</summary>
    public double Breadth { get; private set; }

    /// <summary>Degrees from the x axis towards the y axis to the long side: above -90, and up to 90.</summary>
    public double Angle { get; private set; }

    /// <summary>The length of its outer edge.</summary>
    public double Perimeter { get; private set; }

    /// <summary>The corners of its outer edge, clockwise from its top row.</summary>
    public ItemList<FramePoint> Contour { get; } = new();

    /// <inheritdoc/>
    public override string ToString() =>
        FormattableString.Invariant($"{Length:0.#} x {Breadth:0.#} at {Angle:0.#} degrees, around {Center}");

    internal unsafe void Fill(IntPtr result, uint index)
    {
        var shape = new sconce_shape { struct_size = (uint)sizeof(sconce_shape) };
        Imports.sconce_result_shape(result, index, &shape).Check();
        Centroid = new FramePoint(shape.centroid_x, shape.centroid_y);
        Center = new FramePoint(shape.center_x, shape.center_y);
        Length = shape.length;
        Breadth = shape.breadth;
        Angle = shape.angle;
        Perimeter = Measures.Of(result, ResultList.Regions, index, Unit.Pixels).Perimeter;
        fixed (FramePoint* points = Contour.Resize((int)shape.contour_points))
            Imports.sconce_result_copy_contour(result, index, (double*)points, shape.contour_points, out _).Check();
    }
}
