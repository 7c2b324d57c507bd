using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>An 8-connected area of one class in a mask.</summary>
public readonly record struct MaskRegion
{
    private readonly Measures? _millimeters;

    internal MaskRegion(in sconce_item item, uint index, string label, RegionShape? shape, Measures? millimeters)
    {
        _millimeters = millimeters;
        Id = item.id;
        Label = label;
        Score = item.score;
        X = (int)item.x;
        Row = (long)item.row;
        Width = (int)item.width;
        Height = (int)item.height;
        Area = (long)item.area;
        Shape = shape;
        Stage = (int)item.stage;
        Key = new ItemKey(ItemKind.Region, (int)index);
        ParentKey = ItemKey.Of(item.parent_list, item.parent);
    }

    /// <summary>The class.</summary>
    public int Id { get; }

    /// <summary>The recipe's name for the class, or else its id as text.</summary>
    public string Label { get; }

    /// <summary>The class's mean probability there, or an anomaly's peak heat.</summary>
    public double Score { get; }

    /// <summary>Its first column.</summary>
    public int X { get; }

    /// <summary>Its first row.</summary>
    /// <exception cref="OverflowException">It is too far down a <see cref="Web"/>. Use <see cref="Row"/>.</exception>
    public int Y => checked((int)Row);

    /// <summary>Its first row, in 64 bits.</summary>
    public long Row { get; }

    /// <summary>The number of columns that it spans.</summary>
    public int Width { get; }

    /// <summary>The number of rows that it spans.</summary>
    public int Height { get; }

    /// <summary>The number of its pixels.</summary>
    public long Area { get; }

    /// <summary>Null unless <see cref="RunOptions.Include"/> names <see cref="ResultParts.Shapes"/>.</summary>
    public RegionShape? Shape { get; }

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
        FormattableString.Invariant($"{Label} {Score:0.###}: {Area} pixels in {Width} x {Height} at ({X}, {Row})");
}
