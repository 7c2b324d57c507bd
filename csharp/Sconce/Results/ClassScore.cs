using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>One class of a classification.</summary>
public readonly record struct ClassScore
{
    internal ClassScore(in sconce_item item, uint index, string label)
    {
        Id = item.id;
        Label = label;
        Score = item.score;
        Stage = (int)item.stage;
        Key = new ItemKey(ItemKind.Class, (int)index);
        ParentKey = ItemKey.Of(item.parent_list, item.parent);
    }

    /// <summary>The class.</summary>
    public int Id { get; }

    /// <summary>The recipe's name for the class, or else its id as text.</summary>
    public string Label { get; }

    /// <summary>Its score, after the recipe's activation.</summary>
    public double Score { get; }

    /// <summary>Which of the model's networks found it, from 0.</summary>
    public int Stage { get; }

    /// <summary>Its place in the result, by which reasons and a pipeline's later items refer to it.</summary>
    public ItemKey Key { get; }

    /// <summary>The box or the region that it was found in, or null for the frame itself.</summary>
    public ItemKey? ParentKey { get; }

    /// <summary>The index of that item, or null for the frame itself.</summary>
    public int? Parent => ParentKey?.Index;

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"{Label} {Score:0.###}");
}
