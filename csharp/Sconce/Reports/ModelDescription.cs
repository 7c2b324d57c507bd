using System.Collections.Generic;

namespace Sconce;

/// <summary>A model, and how it runs. Settings are those in force, which may be less than was asked for.</summary>
public sealed class ModelDescription
{
    internal ModelDescription(string json)
    {
        JsonValue all = JsonValue.Parse(json);
        Json = json;
        Name = all["name"].Text ?? "";
        Sha256 = all["sha256"].Text ?? "";
        Task = all["task"].Choice<ModelTask>() ?? 0;
        Device = all["device"].Text;
        DeviceReason = all["device_reason"].Text ?? "";
        Precision = Precisions.Parse(all["precision"].Text);
        Engine = all["engine"].Choice<InferenceEngine>() ?? 0;
        Lanes = (int)(all["lanes"].Number ?? 0);
        Batch = (int)(all["batch"].Number ?? 0);
        Threads = (int)(all["threads"].Number ?? 0);
        IsIsolated = all["isolation"]["isolated"].IsTrue;
        IsolationReason = all["isolation"]["reason"].Text ?? "";
        DecodesGray = all["decode_gray"].IsTrue;
        DecodeOptions = (DecodesGray ? DecodeOptions.Gray : 0)
            | (all["decode_window"].IsTrue ? DecodeOptions.Window : 0);
        KeepsState = all["keeps_state"].IsTrue;
        Inputs = all["inputs"].Select(input => new TensorDescription(input));
        Outputs = all["outputs"].Select(output => new TensorDescription(output));
        Stages = all["stages"].Select(stage => stage["name"].Text ?? "");
        RecipeJson = all["recipe"].Json;
        RecipeOrigin = all["recipe_origin"].Text;
        Warnings = all["warnings"].Select(warning => warning.Text ?? "");
        Problem = all["problem"]["message"].Text;
        ProblemStatus = Problem is null
            ? SconceStatus.Ok
            : all["problem"]["status"].Choice<SconceStatus>() ?? SconceStatus.Internal;
    }

    /// <summary>The whole report, which has more than the properties.</summary>
    public string Json { get; }

    /// <summary>The model's name, as results give it.</summary>
    public string Name { get; }

    /// <summary>The SHA-256 of its file, in hexadecimal.</summary>
    public string Sha256 { get; }

    /// <summary>Its recipe's task, or 0 for one that this assembly does not know.</summary>
    public ModelTask Task { get; }

    /// <summary>Where it runs, such as <c>cpu</c> or <c>cuda:0</c>. Null if it did not get that far.</summary>
    public string? Device { get; }

    /// <summary>Why it runs there.</summary>
    public string DeviceReason { get; }

    /// <summary>The network's arithmetic.</summary>
    public ModelPrecision Precision { get; }

    /// <summary>What runs the network.</summary>
    public InferenceEngine Engine { get; }

    /// <summary>How many frames run at the same time.</summary>
    public int Lanes { get; }

    /// <summary>How many frames of a batch go through the network together.</summary>
    public int Batch { get; }

    /// <summary>CPU threads for an operator.</summary>
    public int Threads { get; }

    /// <summary>Whether it runs in a worker.</summary>
    public bool IsIsolated { get; }

    /// <summary>Why it does, or does not.</summary>
    public string IsolationReason { get; }

    /// <summary>Whether it gets a colour file as <see cref="DecodeOptions.Gray"/> reads it.</summary>
    public bool DecodesGray { get; }

    /// <summary>How it needs image files to be read. Give this to an <see cref="ImageFile"/>.</summary>
    public DecodeOptions DecodeOptions { get; }

    /// <summary>Whether the network's answer depends on earlier frames, so that their order matters.</summary>
    public bool KeepsState { get; }

    /// <summary>What the network was given at warm-up.</summary>
    public IReadOnlyList<TensorDescription> Inputs { get; }

    /// <summary>What it returned.</summary>
    public IReadOnlyList<TensorDescription> Outputs { get; }

    /// <summary>The names of a pipeline's stages, which an item's <c>Stage</c> counts. Others have none.</summary>
    public IReadOnlyList<string> Stages { get; }

    /// <summary>The recipe in force, or null if there is none.</summary>
    public string? RecipeJson { get; }

    /// <summary>Where that came from.</summary>
    public string? RecipeOrigin { get; }

    /// <summary>All that was logged as a warning when it was opened.</summary>
    public IReadOnlyList<string> Warnings { get; }

    /// <summary>Why it does not open, or null. Only <see cref="Model.Inspect"/> gives one.</summary>
    public string? Problem { get; }

    /// <summary>The status of that problem, or <see cref="SconceStatus.Ok"/>.</summary>
    public SconceStatus ProblemStatus { get; }

    /// <inheritdoc/>
    public override string ToString() => Problem is null ? $"{Name}: {Task} on {Device}" : $"{Name}: {Problem}";

    /// <summary>A file's frame, as this model's training read it.</summary>
    internal CameraFrame AsItReads(in CameraFrame frame) =>
        DecodeOptions == DecodeOptions.None ? frame : frame.DecodedWith(DecodeOptions);
}

/// <summary>One of a network's inputs or outputs.</summary>
public sealed class TensorDescription
{
    internal TensorDescription(JsonValue tensor)
    {
        Name = tensor["name"].Text ?? "";
        Type = tensor["type"].Choice<TensorType>();
        Shape = tensor["shape"].IsNull ? null : tensor["shape"].Select(size => (long)(size.Number ?? 0));
    }

    /// <summary>The argument's name, or the output's path.</summary>
    public string Name { get; }

    /// <summary>The type of its elements, or null if that is not known.</summary>
    public TensorType? Type { get; }

    /// <summary>Its shape, or null if the model was not warmed up.</summary>
    public IReadOnlyList<long>? Shape { get; }
}
