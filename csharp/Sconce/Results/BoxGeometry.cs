using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>A box that is turned with its object, in the frame's pixels.</summary>
public readonly record struct RotatedBox
{
    internal RotatedBox(in sconce_rotated_box box)
    {
        Center = new FramePoint(box.center_x, box.center_y);
        Width = box.width;
        Height = box.height;
        Angle = box.angle;
    }

    /// <summary>The point about which it is turned.</summary>
    public FramePoint Center { get; }

    /// <summary>The side that lies at <see cref="Angle"/>.</summary>
    public double Width { get; }

    /// <summary>The other side.</summary>
    public double Height { get; }

    /// <summary>Degrees from the x axis towards the y axis.</summary>
    public double Angle { get; }

    /// <inheritdoc/>
    public override string ToString() =>
        FormattableString.Invariant($"{Width:0.#} x {Height:0.#} at {Angle:0.#} degrees, around {Center}");
}

/// <summary>A named place on an object, in the frame's pixels.</summary>
public readonly record struct Keypoint(double X, double Y, double Score)
{
    /// <summary>Pixels from the left edge.</summary>
    public double X { get; } = X;

    /// <summary>Pixels from the top edge.</summary>
    public double Y { get; } = Y;

    /// <summary>The network's confidence that the point can be seen.</summary>
    public double Score { get; } = Score;

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"({X:0.#}, {Y:0.#}) {Score:0.###}");
}
