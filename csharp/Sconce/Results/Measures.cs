using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>A region or a box in millimetres. Pixels need not be square: it is measured after scaling.</summary>
public readonly record struct Measures
{
    internal Measures(in sconce_measures measures)
    {
        X = measures.x;
        Y = measures.y;
        Width = measures.width;
        Height = measures.height;
        Area = measures.area;
        Perimeter = measures.perimeter;
        Centroid = new FramePoint(measures.centroid_x, measures.centroid_y);
        Length = measures.length;
        Breadth = measures.breadth;
        Angle = measures.angle;
    }

    /// <summary>The left edge of its upright bounds.</summary>
    public double X { get; }

    /// <summary>The top edge of its upright bounds.</summary>
    public double Y { get; }

    /// <summary>The width of its upright bounds.</summary>
    public double Width { get; }

    /// <summary>The height of its upright bounds.</summary>
    public double Height { get; }

    /// <summary>In square millimetres.</summary>
    public double Area { get; }

    /// <summary>The length of its outer edge.</summary>
    public double Perimeter { get; }

    /// <summary>Its centre of mass.</summary>
    public FramePoint Centroid { get; }

    /// <summary>The long side of the smallest rotated box around it.</summary>
    public double Length { get; }

    /// <summary>That box's short side.</summary>
    public double Breadth { get; }

    /// <summary>Degrees from the x axis towards the y axis to the long side: above -90, and up to 90.</summary>
    public double Angle { get; }

    /// <inheritdoc/>
    public override string ToString() =>
        FormattableString.Invariant($"{Length:0.##} x {Breadth:0.##} mm at {Centroid}");

    internal static unsafe Measures Of(IntPtr result, ResultList list, uint index, Unit unit)
    {
        var measures = new sconce_measures { struct_size = (uint)sizeof(sconce_measures) };
        Imports.sconce_result_measures(result, list, index, unit, &measures).Check();
        return new Measures(measures);
    }

    internal static Measures Known(Measures? measures) => measures ?? throw SconceStatus.NotComputed.ToException(
        "it has no measures in millimetres. They take a pixel size: from ModelOptions.PixelSize, "
            + "CameraFrame.WithPixelSize, or \"pixel_size\" in the recipe");
}
