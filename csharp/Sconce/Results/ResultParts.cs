using System;

namespace Sconce;

/// <summary>The things that a <see cref="Result"/> may hold. Later versions may add to them.</summary>
[Flags]
public enum ResultParts
{
    /// <summary>Nothing.</summary>
    None = 0,

    /// <summary><see cref="Result.Classes"/>.</summary>
    Classes = 1 << 0,

    /// <summary><see cref="Result.Regions"/>.</summary>
    Regions = 1 << 1,

    /// <summary><see cref="Result.Boxes"/>.</summary>
    Boxes = 1 << 2,

    /// <summary><see cref="Result.Mask"/>.</summary>
    Mask = 1 << 3,

    /// <summary><see cref="Detection.Mask"/>. A result without a box has none.</summary>
    BoxMasks = 1 << 4,

    /// <summary><see cref="Result.AnomalyScore"/>.</summary>
    AnomalyScore = 1 << 5,

    /// <summary><see cref="Result.HeatMap"/>.</summary>
    HeatMap = 1 << 6,

    /// <summary><see cref="Result.Tensors"/>.</summary>
    Tensors = 1 << 7,

    /// <summary><see cref="Result.Input"/>.</summary>
    Input = 1 << 8,

    /// <summary><see cref="Result.Operators"/>.</summary>
    Operators = 1 << 9,

    /// <summary><see cref="Result.Verdict"/>, if the model has rules.</summary>
    Verdict = 1 << 10,

    /// <summary><see cref="Result.Reasons"/>, if the model has rules.</summary>
    Reasons = 1 << 11,

    /// <summary><see cref="MaskRegion.Shape"/>, only under <see cref="RunOptions.Include"/>.</summary>
    Shapes = 1 << 12,

    /// <summary><see cref="Result.GetStageMask"/>, only under <see cref="RunOptions.Include"/>.</summary>
    StageMasks = 1 << 13,

    /// <summary><see cref="Result.ToJson"/>, only under <see cref="RunOptions.Include"/>.</summary>
    Json = 1 << 14,

    /// <summary><see cref="Result.Probabilities"/>, if the model was asked for them.</summary>
    Probabilities = 1 << 15,

    /// <summary>The <c>Millimeters</c> of regions and boxes, if the size of a pixel is known.</summary>
    Millimeters = 1 << 16,
}
