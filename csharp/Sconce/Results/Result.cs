using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>What a model found in one frame, in the frame's own pixels.</summary>
/// <remarks>
/// <para>
/// It is plain managed memory: it needs no disposing, outlives its model, and may be read from many threads. Only
/// filling it again, with <see cref="Model.RunInto(CameraFrame, Result, RunOptions)"/>, changes it, and with it every
/// list, mask and tensor that was read from it.
/// </para>
/// <para>
/// A part that was not computed throws <see cref="NotComputedException"/>, so an empty list always means "none found".
/// </para>
/// </remarks>
public sealed partial class Result
{
    private ItemList<ClassScore>? _classes;
    private ItemList<MaskRegion>? _regions;
    private ItemList<Detection>? _boxes;
    private ItemList<Tensor>? _tensors;
    private ItemList<OperatorTime>? _operators;
    private ClassMask? _mask;
    private HeatMap? _heatMap;
    private Tensor? _input, _probabilities;
    private ItemList<Reason>? _reasons;
    private double _anomalyScore;
    private Verdict _verdict;
    private Provenance _provenance = Provenance.None;
    private ResultParts _skipped;

    /// <summary>Creates an empty result, for <see cref="Model.RunInto(CameraFrame, Result, RunOptions)"/>.</summary>
    public Result() { }

    /// <summary>What it holds.</summary>
    public ResultParts Parts { get; private set; }

    /// <summary>The model's task, or 0 while the result is empty.</summary>
    public ModelTask Task { get; private set; }

    /// <summary>The frame's width, or 0 for plain tensors.</summary>
    public int Width { get; private set; }

    /// <summary>The frame's height, or 0 for plain tensors.</summary>
    public int Height { get; private set; }

    /// <summary>The frame's <see cref="CameraFrame.Tag"/>.</summary>
    public long Tag { get; private set; }

    /// <summary>The name of the model that gave it, which may have been swapped out since.</summary>
    public string ModelName => _provenance.ModelName;

    /// <summary>The SHA-256 of that model's file, in hexadecimal.</summary>
    public string ModelSha256 => _provenance.ModelSha256;

    /// <summary>The SHA-256 of its recipe, or empty if it has none.</summary>
    public string RecipeSha256 => _provenance.RecipeSha256;

    /// <summary>That of the rules that judged it, as <see cref="Model.GetRules"/> gives them, or empty.</summary>
    public string RulesSha256 => _provenance.RulesSha256;

    /// <summary>0 without rules. It starts at 1, and rises with every change of the model's rules.</summary>
    public long RulesRevision => _provenance.RulesRevision;

    /// <summary>Where it was computed, such as <c>cpu</c> or <c>cuda:0</c>.</summary>
    public string Device => _provenance.Device;

    /// <summary>The network's arithmetic.</summary>
    public ModelPrecision Precision => _provenance.Precision;

    /// <summary>What ran the network.</summary>
    public InferenceEngine Engine => _provenance.Engine;

    /// <summary>The size of a pixel that was in force for the frame, or null if none is known.</summary>
    public PixelSize? PixelSize { get; private set; }

    /// <summary>What the rules make of the frame. Without rules it throws, and so is never a pass.</summary>
    public Verdict Verdict => Computed(ResultParts.Verdict, _verdict);

    /// <summary>Whether the <see cref="Verdict"/> is a pass. It throws as that does.</summary>
    public bool Passed => Verdict == Verdict.Pass;

    /// <summary>Why the frame failed, in the order of the rules. A frame that passed has none.</summary>
    public ItemList<Reason> Reasons => Computed(ResultParts.Reasons, _reasons)!;

    /// <summary>Where the time went.</summary>
    public StageTimes Times { get; private set; }

    /// <summary>The best classes, best first.</summary>
    public ItemList<ClassScore> Classes => Computed(ResultParts.Classes, _classes)!;

    /// <summary>The connected areas of the mask, largest first.</summary>
    public ItemList<MaskRegion> Regions => Computed(ResultParts.Regions, _regions)!;

    /// <summary>The boxes, best first.</summary>
    public ItemList<Detection> Boxes => Computed(ResultParts.Boxes, _boxes)!;

    /// <summary>A class for each of the frame's pixels.</summary>
    public ClassMask Mask => Computed(ResultParts.Mask, _mask)!;

    /// <summary>How unusual the frame is, in the network's own units.</summary>
    public double AnomalyScore => Computed(ResultParts.AnomalyScore, _anomalyScore);

    /// <summary>How unusual each of the frame's pixels is.</summary>
    public HeatMap HeatMap => Computed(ResultParts.HeatMap, _heatMap)!;

    /// <summary>
    /// A segmenter's probabilities, under <see cref="ModelOptions.Probabilities"/>: [channels, height, width].
    /// </summary>
    public Tensor Probabilities => Computed(ResultParts.Probabilities, _probabilities)!;

    /// <summary>The network's outputs, with half precision widened to <see cref="TensorType.Float32"/>.</summary>
    public ItemList<Tensor> Tensors => Computed(ResultParts.Tensors, _tensors)!;

    /// <summary>
    /// What the network was given, under <see cref="RunOptions.KeepInput"/>: [1, channels, height, width].
    /// </summary>
    public Tensor Input => Computed(ResultParts.Input, _input)!;

    /// <summary>The time by operator, slowest first, under <see cref="RunOptions.Profile"/>.</summary>
    public ItemList<OperatorTime> Operators => Computed(ResultParts.Operators, _operators)!;

    internal ItemList<ClassScore> ClassStore => _classes ??= new();

    internal ItemList<MaskRegion> RegionStore => _regions ??= new();

    internal ItemList<Detection> BoxStore => _boxes ??= new();

    internal ItemList<Tensor> TensorStore => _tensors ??= new();

    internal ItemList<OperatorTime> OperatorStore => _operators ??= new();

    internal ClassMask MaskStore => _mask ??= new();

    internal HeatMap HeatMapStore => _heatMap ??= new();

    internal Tensor InputStore => _input ??= new();

    internal Tensor ProbabilityStore => _probabilities ??= new();

    internal ItemList<Reason> ReasonStore => _reasons ??= new();

    internal ref double AnomalyScoreStore => ref _anomalyScore;

    internal ref Verdict VerdictStore => ref _verdict;

    internal string JsonStore { get; set; } = "";

    /// <summary>
    /// One line with the fields of the command line's rows, less masks, maps and tensor values.
    /// <see cref="RunOptions.Include"/> must name <see cref="ResultParts.Json"/>.
    /// </summary>
    public string ToJson() => Computed(ResultParts.Json, JsonStore);

    /// <summary>Whether it holds all of those parts.</summary>
    public bool Has(ResultParts parts) => (Parts & parts) == parts;

    /// <inheritdoc/>
    public override string ToString() =>
        Task == 0 ? "empty" : FormattableString.Invariant($"{ModelName}, tag {Tag}: {Parts}");

    /// <summary>
    /// Empties it, and keeps the memory. <c>RunInto</c> does this first. Call it yourself before code of your own
    /// that may throw on the way there, such as a camera's grab.
    /// </summary>
    public void Clear() => Complete(default, Provenance.None, ResultParts.None, ResultParts.None);

    internal void Complete(in sconce_result_info info, Provenance provenance, ResultParts parts, ResultParts skipped)
    {
        Parts = parts;
        _skipped = skipped;
        Task = info.task;
        Width = (int)info.width;
        Height = (int)info.height;
        Tag = (long)info.tag;
        PixelSize = Sconce.PixelSize.Known(info.pixel_width_mm, info.pixel_height_mm);
        _provenance = provenance;
        Times = new StageTimes(info);
    }

    private T Computed<T>(ResultParts part, T value) => (Parts & part) != 0 ? value : throw Missing(part);

    private Exception Missing(ResultParts part)
    {
        string reason = Task == 0 ? "it is empty, because it is new or its last run failed"
            : (_skipped & part) != 0 ? "it was skipped"
            : part == ResultParts.Input ? "that takes RunOptions.KeepInput"
            : part == ResultParts.Probabilities ? "that takes a segmenter, and ModelOptions.Probabilities"
            : part == ResultParts.Operators ? "that takes RunOptions.Profile"
            : (part & ResultReader.OnRequest) != 0 ? $"that takes RunOptions.Include = ResultParts.{part}"
            : part is ResultParts.Verdict or ResultParts.Reasons
                ? "that takes a frame, and \"rules\" in the recipe or Model.SetRules"
            : $"the task of {ModelName} is {Task}, and it gave {Parts}";
        return SconceStatus.NotComputed.ToException($"this result has no {part}: {reason}", Task == 0 ? null : Tag);
    }
}
