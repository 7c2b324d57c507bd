using System;
using System.Collections.Generic;

namespace Sconce.ScriptTool;

/// <summary>A box, a region or a class, as one row of the outputs' arrays.</summary>
internal sealed class Item
{
    public ItemKey Key;
    public string Label = "", Stage = "";
    public int Parent;
    public double Score, X = double.NaN, Y = double.NaN, Width = double.NaN, Height = double.NaN, Area = double.NaN;
    public RegionShape? Shape;
    public RotatedBox? Rotated;
    public Measures? Millimeters;

    public static IEnumerable<Item> All(Result result, IReadOnlyList<string> stages)
    {
        IReadOnlyList<Detection> boxes = result.Has(ResultParts.Boxes) ? result.Boxes : Array.Empty<Detection>();
        bool measured = result.Has(ResultParts.Millimeters);
        foreach (Detection box in boxes)
        {
            Item item = Make(box.Key, box.Label, box.Score, box.Stage, box.ParentKey)
                .At(box.X, box.Y, box.Width, box.Height, box.Mask is null ? double.NaN : box.Area, null);
            item.Rotated = box.Rotated;
            item.Millimeters = measured ? box.Millimeters : null;
            yield return item;
        }

        if (result.Has(ResultParts.Regions))
        {
            foreach (MaskRegion region in result.Regions)
            {
                Item item = Make(region.Key, region.Label, region.Score, region.Stage, region.ParentKey)
                    .At(region.X, region.Y, region.Width, region.Height, region.Area, region.Shape);
                item.Millimeters = measured ? region.Millimeters : null;
                yield return item;
            }
        }

        if (!result.Has(ResultParts.Classes)) yield break;
        foreach (ClassScore found in result.Classes)
            yield return Make(found.Key, found.Label, found.Score, found.Stage, found.ParentKey);

        Item Make(ItemKey key, string label, double score, int stage, ItemKey? parent) => new()
        {
            Key = key,
            Label = label,
            Score = score,
            Stage = stage < stages.Count ? stages[stage] : "",
            Parent = parent is { } found ? found.Index + (found.Kind == ItemKind.Region ? boxes.Count : 0) : -1,
        };
    }

    private Item At(double x, double y, double width, double height, double area, RegionShape? shape)
    {
        X = x;
        Y = y;
        Width = width;
        Height = height;
        Area = area;
        Shape = shape;
        return this;
    }
}
