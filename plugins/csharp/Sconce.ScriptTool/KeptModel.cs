using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Text.RegularExpressions;
using System.Threading;

namespace Sconce.ScriptTool;

/// <summary>The open model of one tool name, which outlives every script object in its application domain.</summary>
internal sealed class KeptModel
{
    private static readonly ConcurrentDictionary<string, KeptModel> All = new();

    private Model? _model;
    private string _path = "", _options = "", _rules = "", _stamp = "";
    private bool _inheritsFiles, _opensWithRules;

    public static KeptModel Named(string name) => All.GetOrAdd(name, _ => new KeptModel());

    /// <summary>Under a lock on this. It never gives a model or rules other than those that are asked for.</summary>
    public Model Prepare(ToolParameters wanted, bool lookForNewFile)
    {
        string path = wanted.ModelPath ?? "", options = wanted.Options ?? "", rules = wanted.Rules?.Trim() ?? "";
        if (path.Length == 0) throw new ArgumentException("No model is named. Set the parameter ModelPath.");
        bool inheritsFiles = wanted.OptionsAreInherited
            && Parse(options) is not { RecipePath: null, RulesPath: null, ReferencePath: null };
        Model? model = _model;
        if (model is null || path != _path || options != _options || inheritsFiles != _inheritsFiles
            || (lookForNewFile && ProductFiles.Stamp(path, Parse(options)) != _stamp))
        {
            Close();
            _path = path;
            _options = options;
            _inheritsFiles = inheritsFiles;
            _rules = "";
            _stamp = ProductFiles.Stamp(path, Parse(options));
            _model = model = inheritsFiles ? OpenWithOwnFiles(path, Parse(options)) : Model.Open(path, Parse(options));
            _opensWithRules = model.GetRules() is not null;
        }

        if (wanted.RulesAreInherited && _opensWithRules) rules = "";
        if (rules.Length > 0 && rules != _rules)
        {
            model.SetRules(rules);
        }
        else if (rules != _rules)
        {
            // ResetRules would bring back the recipe's rules, and not those of the option.
            if (Parse(options).RulesPath is null) model.ResetRules();
            else Close();
            _rules = "";
            return Prepare(wanted, lookForNewFile: false);
        }

        _rules = rules;
        wanted.BindToModel();
        return model;
    }

    /// <summary>It takes no lock, so it also ends a frame that waits in another thread.</summary>
    public void Close() => Interlocked.Exchange(ref _model, null)?.Dispose();

    /// <summary>The recipe and rules files of an earlier product apply only where this model brings none.</summary>
    private static Model OpenWithOwnFiles(string path, ModelOptions options)
    {
        string? recipe = options.RecipePath, rules = options.RulesPath;
        options.RecipePath = options.RulesPath = options.ReferencePath = null;
        if (recipe is not null && Model.Inspect(path, options).RecipeOrigin is null) options.RecipePath = recipe;
        Model model = Model.Open(path, options);
        if (rules is null || model.GetRules() is not null) return model;
        model.Dispose();
        options.RulesPath = rules;
        return Model.Open(path, options);
    }

    private static ModelOptions Parse(string text)
    {
        var options = new ModelOptions();
        var keys = new HashSet<string>();
        foreach (Match entry in Regex.Matches(text, """(?:"[^"]*"|[^;])+"""))
        {
            if (entry.Value.Trim().Length == 0) continue;
            string[] parts = entry.Value.Split(['='], 2);
            if (parts.Length < 2) throw new ArgumentException($"\"{entry.Value}\" in Options is not key=value.");
            string key = parts[0].Trim().ToLowerInvariant(), value = parts[1].Trim();
            if (value.Length > 1 && value[0] == '"' && value[value.Length - 1] == '"')
                value = value.Substring(1, value.Length - 2).Replace("\"\"", "\"");
            if (key == "operators") options.OperatorLibraries.Add(value);
            else if (!keys.Add(key)) throw new ArgumentException($"Options has {key} twice.");
            else if (key == "recipe") options.RecipePath = value;
            else if (key == "rules") options.RulesPath = value;
            else if (key == "reference") options.ReferencePath = value;
            else options.Additional[key] = value;
        }

        return options;
    }
}
