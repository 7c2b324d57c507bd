namespace Sconce.ScriptTool;

/// <summary>A tool's settings.</summary>
/// <remarks>
/// Rules, and the options <c>recipe</c> and <c>rules</c>, belong to the model that first runs with them. A later model
/// gets them only if it brings none of its own, or if the script sets them again.
/// </remarks>
public sealed class ToolParameters : Terminals
{
    private string? _options, _rules;

    /// <summary>The models that they belong to, or null before their first run.</summary>
    private string? _modelOfOptions, _modelOfRules;

    /// <summary>A model or a pipeline. A change closes the old one.</summary>
    public string? ModelPath { get; set; }

    /// <summary>Such as <c>device=cuda:0;precision=fp16</c>. A change opens the model again.</summary>
    public string? Options
    {
        get => _options;
        set
        {
            _options = value;
            _modelOfOptions = null;
        }
    }

    /// <summary>Rules for pass or fail as JSON, or empty for the recipe's. A change needs no reload.</summary>
    public string? Rules
    {
        get => _rules;
        set
        {
            _rules = value;
            _modelOfRules = null;
        }
    }

    internal bool OptionsAreInherited => (_modelOfOptions ?? ModelPath) != ModelPath;

    internal bool RulesAreInherited => (_modelOfRules ?? ModelPath) != ModelPath;

    internal void BindToModel()
    {
        _modelOfOptions ??= ModelPath;
        _modelOfRules ??= ModelPath;
    }
}
