using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>A box around an object.</summary>
public readonly record struct Detection
{
    private readonly Measures? _millimeters;

    internal Detection(
        in sconce_item item, uint index, string label, BoxMask? mask, RotatedBox? rotated,
        ItemList<Keypoint>? keypoints, Measures? millimeters)
    {
        _millimeters = millimeters;
        Rotated = rotated;
        Keypoints = keypoints;
        Id = item.id;
        Label = label;
        Score = item.score;
        X = item.x;
        Y = item.y;
        Row = (long)item.row;
        Width = item.width;
        Height = item.height;
        Area = (long)item.area;
        Mask = mask;
        Stage = (int)item.stage;
        Key = new ItemKey(ItemKind.Box, (int)index);
        ParentKey = ItemKey.Of(item.parent_list, item.parent);
    }

    /// <summary>The class.</summary>
    public int Id { get; }

    /// <summary>The recipe's name for the class, or else its id as text.</summary>
    public string Label { get; }

    /// <summary>The network's confidence.</summary>
    public double Score { get; }

    /// <summary>The left edge, in pixels.</summary>
    public double X { get; }

    /// <summary>The top edge, in pixels.</summary>
    public double Y { get; }

    /// <summary><see cref="Y"/>, rounded down. In a <see cref="Web"/> it is exact where a double is not.</summary>
    public long Row { get; }

    /// <summary>The width, in pixels.</summary>
    public double Width { get; }

    /// <summary>The height, in pixels.</summary>
    public double Height { get; }

    /// <summary>The number of pixels in its mask, or 0 if the network gives none.</summary>
    public long Area { get; }

    /// <summary>The object's own pixels, or null if the network gives no masks or they were skipped.</summary>
    public BoxMask? Mask { get; }

    /// <summary>Null unless the network gives rotated boxes. The other members then give the upright bounds.</summary>
    public RotatedBox? Rotated { get; }

    /// <summary>In the network's order, or null if it gives none.</summary>
    public ItemList<Keypoint>? Keypoints { get; }

    /// <summary>Its measures in millimetres.</summary>
    /// <exception cref="NotComputedException">The frame has no <see cref="Result.PixelSize"/>.</exception>
    public Measures Millimeters => Measures.Known(_millimeters);

    /// <summary>Which of the model's networks found it, from 0.</summary>
    public int Stage { get; }

    /// <summary>Its place in the result, by which reasons and a pipeline's later items refer to it.</summary>
    public ItemKey Key { get; }

    /// <summary>The box or the region that it was found in, or null for the frame itself.</summary>
    public ItemKey? ParentKey { get; }

    /// <summary>The index of that item, or null for the frame itself.</summary>
    public int? Parent => ParentKey?.Index;

    /// <inheritdoc/>
    public override string ToString() =>
        FormattableString.Invariant($"{Label} {Score:0.###}: {Width:0.#} x {Height:0.#} at ({X:0.#}, {Y:0.#})");
}
