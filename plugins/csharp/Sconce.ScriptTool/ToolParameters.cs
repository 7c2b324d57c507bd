namespace Sconce.ScriptTool;

/// <summary>A tool's settings.</summary>
public sealed class ToolParameters : Terminals
{
    /// <summary>A model or a pipeline. A change closes the old one.</summary>
    public string? ModelPath { get; set; }

    /// <summary>
    /// Such as <c>device=cuda:0;precision=fp16</c>. <c>isolate</c> is on by default. A change opens the model again.
    /// </summary>
    public string? Options { get; set; }

    /// <summary>Rules for pass or fail as JSON, or empty for the recipe's. A change needs no reload.</summary>
    public string? Rules { get; set; }
}
