using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>One of a result's lists of items.</summary>
public enum ItemKind
{
    /// <summary>No list. Only a default <see cref="ItemKey"/> has it.</summary>
    None = 0,

    /// <summary><see cref="Result.Classes"/>.</summary>
    Class = ResultList.Classes,

    /// <summary><see cref="Result.Regions"/>.</summary>
    Region = ResultList.Regions,

    /// <summary><see cref="Result.Boxes"/>.</summary>
    Box = ResultList.Boxes,
}

/// <summary>Names one item of a result.</summary>
public readonly record struct ItemKey(ItemKind Kind, int Index)
{
    /// <summary>The list that holds it.</summary>
    public ItemKind Kind { get; } = Kind;

    /// <summary>Its place there.</summary>
    public int Index { get; } = Index;

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"{Kind} {Index}");

    internal static ItemKey? Of(ResultList list, int index) => index < 0 ? null : new ItemKey((ItemKind)list, index);
}
