using System;
using System.Collections.Generic;
using System.Linq;
using Sconce.Interop;

namespace Sconce;

public sealed partial class Result
{
    private ItemList<ClassMask?>? _stageMasks;

    internal ItemList<ClassMask?> StageMaskStore => _stageMasks ??= new();

    /// <summary>The classes that later stages of a pipeline gave an item, best first for each stage.</summary>
    /// <param name="parent">The <c>Key</c> of a box or a region, or null for the frame itself.</param>
    public IEnumerable<ClassScore> ClassesOf(ItemKey? parent) => Classes.Where(item => item.ParentKey == parent);

    /// <summary>The regions that later stages of a pipeline found in an item.</summary>
    /// <inheritdoc cref="ClassesOf" path="/param"/>
    public IEnumerable<MaskRegion> RegionsOf(ItemKey? parent) => Regions.Where(item => item.ParentKey == parent);

    /// <summary>The boxes that later stages of a pipeline found in an item.</summary>
    /// <inheritdoc cref="ClassesOf" path="/param"/>
    public IEnumerable<Detection> BoxesOf(ItemKey? parent) => Boxes.Where(item => item.ParentKey == parent);

    /// <summary>
    /// The masks of all the crops that one stage ran on, put back in the frame. <see cref="RunOptions.Include"/> must
    /// name <see cref="ResultParts.StageMasks"/>.
    /// </summary>
    /// <param name="stage">Its place in <see cref="ModelDescription.Stages"/>.</param>
    public ClassMask GetStageMask(int stage)
    {
        ItemList<ClassMask?> masks = Computed(ResultParts.StageMasks, _stageMasks)!;
        Require.Index(stage, masks.Count, nameof(stage));
        return masks[stage] ?? throw SconceStatus.NotComputed.ToException(
            FormattableString.Invariant($"this result has no mask for stage {stage}"), Tag);
    }
}
