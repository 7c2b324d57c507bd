using System;
using System.Collections.Generic;
using System.Threading;

namespace Sconce;

/// <summary>How a model runs. What is left null takes its default in an open, and stays as it is in a swap.</summary>
/// <remarks>
/// The native library checks the values, and throws <see cref="InvalidOptionException"/> for a wrong one.
/// </remarks>
public sealed class ModelOptions
{
    /// <summary>By default <see cref="ComputeDevice.Auto"/>. A GPU that does not work is an error.</summary>
    public ComputeDevice? Device { get; set; }

    /// <summary>By default what PyTorch uses on that device, or what an ONNX file was saved in.</summary>
    public ModelPrecision? Precision { get; set; }

    /// <summary>By default <see cref="InferenceEngine.Auto"/>.</summary>
    public InferenceEngine? Engine { get; set; }

    /// <summary>Where TensorRT's engines are kept. By default the user's own cache folder.</summary>
    public string? EngineCacheFolder { get; set; }

    /// <summary>The size of a pixel on the part, for frames that do not give their own.</summary>
    public PixelSize? PixelSize { get; set; }

    /// <summary>A good part's image, for a network that compares frames with one. A swap does not keep it.</summary>
    public string? ReferencePath { get; set; }

    /// <summary>True gives a segmenter's <see cref="Result.Probabilities"/>.</summary>
    public bool? Probabilities { get; set; }

    /// <summary>By default <see cref="IsolationMode.Auto"/>, which is a worker. A swap cannot change it.</summary>
    public IsolationMode? Isolation { get; set; }

    /// <summary>A name for a worker apart from the one that models share. A swap cannot change it.</summary>
    public string? Worker { get; set; }

    /// <summary>A recipe file in place of the model's own. In a swap, an empty one clears it.</summary>
    public string? RecipePath { get; set; }

    /// <summary>Libraries of custom operators, to be loaded first.</summary>
    public IList<string> OperatorLibraries { get; } = new List<string>();

    /// <summary>False skips the check on the model's golden sample.</summary>
    public bool? SelfCheck { get; set; }

    /// <summary>False skips the search for regions. By default the recipe decides.</summary>
    public bool? Regions { get; set; }

    /// <summary>False leaves out the frame-sized mask, where only the regions matter.</summary>
    public bool? Mask { get; set; }

    /// <summary>
    /// A file of rules in place of the recipe's, read once. In a swap, an empty one brings back the recipe's.
    /// </summary>
    public string? RulesPath { get; set; }

    /// <summary>A folder in which frames that fail are saved without loss. A swap cannot change it.</summary>
    public string? SaveFailedFolder { get; set; }

    /// <summary>The most bytes that they may take there. By default 1 GB. A swap cannot change it.</summary>
    public long? SaveFailedLimit { get; set; }

    /// <summary>How many frames run at the same time. By default 1.</summary>
    public int? Lanes { get; set; }

    /// <summary>
    /// How many frames of a <see cref="Model.RunBatch"/> go through the network together. By default 1.
    /// </summary>
    public int? Batch { get; set; }

    /// <summary>How long a lane waits for more frames to fill a batch, up to 10 seconds. Zero is off.</summary>
    public TimeSpan? BatchDelay { get; set; }

    /// <summary>How often an idle lane wakes its thread and its GPU, up to 10 seconds. Zero is off.</summary>
    public TimeSpan? KeepWarm { get; set; }

    /// <summary>False runs the plain network, with none of its faster forms.</summary>
    public bool? Rewrites { get; set; }

    /// <summary>Whether the first open times the faster forms of each layer. On a GPU it does by default.</summary>
    public bool? Autotune { get; set; }

    /// <summary>How many frames may wait, beyond those that run. By default 16.</summary>
    public int? QueueLength { get; set; }

    /// <summary>
    /// How many frames of <c>RunAsync</c> may wait for a full queue, as copies. By default 256, and 1 GB of pixels.
    /// </summary>
    public int? Backlog { get; set; }

    /// <summary>By default <see cref="QueueFullMode.Wait"/>. A swap cannot change it.</summary>
    public QueueFullMode? WhenFull { get; set; }

    /// <summary>The most bytes that all models together may reserve on the device.</summary>
    public long? MemoryLimit { get; set; }

    /// <summary>
    /// The most bytes for this model's staging, lent buffers and native results. A swap cannot change it.
    /// </summary>
    public long? PinnedLimit { get; set; }

    /// <summary>CPU threads for an operator. The first model fixes it for the process or the worker.</summary>
    public int? Threads { get; set; }

    /// <summary>True gives a frame the same bits whatever runs beside it.</summary>
    public bool? Deterministic { get; set; }

    /// <summary>False never captures a CUDA graph.</summary>
    public bool? Graphs { get; set; }

    /// <summary>By default <see cref="ModelPriority.Normal"/>.</summary>
    public ModelPriority? Priority { get; set; }

    /// <summary>
    /// The longest that a worker may spend on a frame, or <see cref="Timeout.InfiniteTimeSpan"/>. By default a minute.
    /// </summary>
    public TimeSpan? Watchdog { get; set; }

    /// <summary>The same for loading the model. By default five minutes.</summary>
    public TimeSpan? OpenTimeout { get; set; }

    /// <summary>
    /// Options by their native keys: from a settings file, or of a library that is newer than this assembly.
    /// </summary>
    public IDictionary<string, string> Additional { get; } =
        new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);

    /// <summary>
    /// The options as the C API and the command line take them, such as <c>device=cuda:0;isolate=on</c>.
    /// </summary>
    public override string ToString() => new OptionList(this).ToString();
}
