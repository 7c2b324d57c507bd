using System;
using System.Collections.Generic;
using System.Linq;

namespace Sconce.ScriptTool;

/// <summary>What one run gave, in types that any host has.</summary>
/// <remarks>
/// The arrays from <see cref="Kinds"/> on have an entry for each item: boxes, then regions, then classes. A measure
/// that an item lacks is NaN. Positions are in the image's pixels.
/// </remarks>
public sealed class ToolOutputs : Terminals
{
    private readonly List<Item> _items = [];

    private ToolOutputs() { }

    /// <summary>Whether there is a result. If not, <see cref="Error"/> says why.</summary>
    public bool Inspected => Result is not null;

    /// <summary>True only for a result that meets the rules: never after an error, or without rules.</summary>
    public bool Passed { get; private set; }

    /// <summary>Empty if there is a result.</summary>
    public string Error { get; private set; } = "";

    /// <summary>Why it did not pass.</summary>
    public string[] Reasons { get; private set; } = [];

    /// <summary>The whole result but its masks, with the hashes for an audit.</summary>
    public string Json => Result?.ToJson() ?? "";

    /// <summary>The whole result, with heat maps, contours and each stage's mask. Null after an error.</summary>
    public Result? Result { get; private set; }

    /// <summary>A class id for each pixel, top row first, or empty. Above 256 classes it takes two bytes.</summary>
    public byte[] Mask => Result?.Has(ResultParts.Mask) == true ? Exactly(Result.Mask.Bytes) : [];

    /// <summary>NaN unless the model gives one.</summary>
    public double AnomalyScore => Result?.Has(ResultParts.AnomalyScore) == true ? Result.AnomalyScore : double.NaN;

    /// <summary>The number of items.</summary>
    public int Count => _items.Count;

    /// <summary><c>Box</c>, <c>Region</c> or <c>Class</c>.</summary>
    public string[] Kinds => Each(item => item.Key.Kind.ToString());

    /// <summary>The recipe's names for their classes.</summary>
    public string[] Labels => Each(item => item.Label);

    /// <summary>The network's confidence.</summary>
    public double[] Scores => Each(item => item.Score);

    /// <summary>The left edges.</summary>
    public double[] X => Each(item => item.X);

    /// <summary>The top edges.</summary>
    public double[] Y => Each(item => item.Y);

    /// <summary>The widths of their bounds.</summary>
    public double[] Widths => Each(item => item.Width);

    /// <summary>The heights of their bounds.</summary>
    public double[] Heights => Each(item => item.Height);

    /// <summary>The pixels of a region, or of a box's mask.</summary>
    public double[] Areas => Each(item => item.Area);

    /// <summary>A region's centre of mass.</summary>
    public double[] CentroidX => Each(item => item.Shape?.Centroid.X ?? double.NaN);

    /// <inheritdoc cref="CentroidX"/>
    public double[] CentroidY => Each(item => item.Shape?.Centroid.Y ?? double.NaN);

    /// <summary>The long side of the smallest rotated box around a region, or a rotated box's width.</summary>
    public double[] Lengths => Each(item => item.Shape?.Length ?? item.Rotated?.Width ?? double.NaN);

    /// <summary>That box's other side.</summary>
    public double[] Breadths => Each(item => item.Shape?.Breadth ?? item.Rotated?.Height ?? double.NaN);

    /// <summary>The direction of the length, in degrees from the x axis towards the y axis.</summary>
    public double[] Angles => Each(item => item.Shape?.Angle ?? item.Rotated?.Angle ?? double.NaN);

    /// <summary>The long side in millimetres, if the size of a pixel is known.</summary>
    public double[] LengthsMm => Each(item => item.Millimeters?.Length ?? double.NaN);

    /// <summary>The short side in millimetres.</summary>
    public double[] BreadthsMm => Each(item => item.Millimeters?.Breadth ?? double.NaN);

    /// <summary>The area in square millimetres.</summary>
    public double[] AreasMm2 => Each(item => item.Millimeters?.Area ?? double.NaN);

    /// <summary>The pipeline's stage that found it, or empty.</summary>
    public string[] Stages => Each(item => item.Stage);

    /// <summary>The index in these arrays of the item that it was found in, or -1 for the image.</summary>
    public int[] Parents => Each(item => item.Parent);

    internal static ToolOutputs Failure(string message) => new() { Error = message, Reasons = [message] };

    internal static ToolOutputs Of(Result result, ModelDescription model)
    {
        bool judged = result.Has(ResultParts.Verdict);
        var outputs = new ToolOutputs
        {
            Result = result,
            Passed = judged && result.Passed,
            Reasons = judged ? [.. result.Reasons.Select(reason => reason.ToString())] : ["The model has no rules."],
        };
        outputs._items.AddRange(Item.All(result, model.Stages));
        return outputs;
    }

    private static byte[] Exactly(ArraySegment<byte> bytes) =>
        bytes.Count == bytes.Array.Length ? bytes.Array : [.. bytes];

    private T[] Each<T>(Func<Item, T> read) => [.. _items.Select(read)];
}
