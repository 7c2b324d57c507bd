using System;

namespace Sconce;

/// <summary>Where a model runs.</summary>
public readonly record struct ComputeDevice
{
    private readonly string? _name;

    private ComputeDevice(string name) => _name = name;

    /// <summary>
    /// The first GPU. The CPU only if there is no NVIDIA GPU, or the model or the build is CPU-only.
    /// </summary>
    public static ComputeDevice Auto => default;

    /// <summary>The CPU.</summary>
    public static ComputeDevice Cpu => new("cpu");

    /// <summary>An NVIDIA GPU, by its CUDA index.</summary>
    public static ComputeDevice Cuda(int index = 0)
    {
        Require.InRange(index, 0, int.MaxValue, nameof(index));
        return new(FormattableString.Invariant($"cuda:{index}"));
    }

    /// <summary><c>auto</c>, <c>cpu</c> or <c>cuda:N</c>.</summary>
    public override string ToString() => _name ?? "auto";
}

/// <summary>The network's arithmetic.</summary>
public enum ModelPrecision
{
    /// <summary>Single precision, and never TF32.</summary>
    Fp32,

    /// <summary>Half precision, the fast path on a GPU.</summary>
    Fp16,

    /// <summary>An ONNX model that was quantised.</summary>
#pragma warning disable CA1720 // It is the precision's usual name.
    Int8,
#pragma warning restore CA1720

    /// <summary>Convolutions in TF32, and all else in single precision: PyTorch's default on a GPU.</summary>
    Tf32,
}

/// <summary>What runs the network.</summary>
public enum InferenceEngine
{
    /// <summary>LibTorch for PyTorch's formats, and ONNX Runtime for ONNX.</summary>
    Auto,

    /// <summary>For TorchScript and <c>.pt2</c> files.</summary>
    LibTorch,

    /// <summary>For ONNX files, on the CPU or with CUDA.</summary>
    OnnxRuntime,

    /// <summary>For ONNX files, on a GPU. The first open builds an engine, which can take minutes.</summary>
    TensorRT,
}

/// <summary>Which process the engine runs in.</summary>
public enum IsolationMode
{
    /// <summary>A worker, unless the environment has <c>SCONCE_ISOLATE=off</c>.</summary>
    Auto,

    /// <summary>This one. A native crash ends it, and no watchdog ends a network that is stuck.</summary>
    Off,

    /// <summary>A worker that restarts by itself, whatever the environment says.</summary>
    On,
}

/// <summary>What a new frame meets when the model's queue is full.</summary>
public enum QueueFullMode
{
    /// <summary>It waits for a place.</summary>
    Wait,

    /// <summary>It ends with <see cref="QueueFullException"/>.</summary>
    Refuse,

    /// <summary>The oldest frame that waits ends with <see cref="FrameDroppedException"/>.</summary>
    DropOldest,
}

/// <summary>A model's rank among those on its device.</summary>
public enum ModelPriority
{
    /// <summary>The usual one.</summary>
    Normal,

    /// <summary>After the others.</summary>
    Low,

    /// <summary>Before the others.</summary>
    High,
}
