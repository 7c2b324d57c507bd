using System.Collections.Generic;

namespace Sconce;

/// <summary>The native build, and the GPUs that it sees.</summary>
public sealed class BuildInfo
{
    internal BuildInfo(string json)
    {
        JsonValue all = JsonValue.Parse(json), engine = all["engine"];
        Json = json;
        Version = all["version"].Text ?? "";
        Compiler = all["compiler"].Text ?? "";
        EngineProblem = all["engine_problem"].Text;
        LibTorchVersion = engine["libtorch"].Text;
        OpenCvVersion = engine["opencv"].Text;
        CudaVersion = engine["cuda"].Text;
        Cards = engine["cards"].Select(card => new CardInfo(card));
        CardsProblem = engine["cards_problem"].Text;
    }

    /// <summary>The whole report, which has more than the properties.</summary>
    public string Json { get; }

    /// <summary>Sconce's version.</summary>
    public string Version { get; }

    /// <summary>What built the front library.</summary>
    public string Compiler { get; }

    /// <summary>Why the engine cannot load, or null. With one, all that follows is null or empty.</summary>
    public string? EngineProblem { get; }

    /// <summary>LibTorch's version.</summary>
    public string? LibTorchVersion { get; }

    /// <summary>OpenCV's version.</summary>
    public string? OpenCvVersion { get; }

    /// <summary>The CUDA runtime's version, or null in a build for the CPU alone.</summary>
    public string? CudaVersion { get; }

    /// <summary>The NVIDIA GPUs, by their CUDA index.</summary>
    public IReadOnlyList<CardInfo> Cards { get; }

    /// <summary>Why there is no GPU, or null.</summary>
    public string? CardsProblem { get; }

    /// <inheritdoc/>
    public override string ToString() => Json;
}

/// <summary>An NVIDIA GPU.</summary>
public sealed class CardInfo
{
    internal CardInfo(JsonValue card)
    {
        Name = card["name"].Text ?? "";
        Capability = card["capability"].Text ?? "";
        MemoryBytes = (long)(card["memory"].Number ?? 0);
    }

    /// <summary>Its product name.</summary>
    public string Name { get; }

    /// <summary>Its compute capability, such as <c>8.6</c>.</summary>
    public string Capability { get; }

    /// <summary>All of its memory.</summary>
    public long MemoryBytes { get; }

    /// <inheritdoc/>
    public override string ToString() => Name;
}
