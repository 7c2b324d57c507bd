using System;
using System.Collections.Concurrent;
using System.IO;
using System.Text.RegularExpressions;
using System.Threading;

namespace Sconce.ScriptTool;

/// <summary>The open model of one tool name, which outlives every script object in its application domain.</summary>
internal sealed class KeptModel
{
    private static readonly ConcurrentDictionary<string, KeptModel> All = new();

    private Model? _model;
    private string _path = "", _options = "", _rules = "";
    private DateTime _written;

    // A finalizer would close them too, but a host may load the next script, and so a second copy, before that.
    static KeptModel() => AppDomain.CurrentDomain.DomainUnload += (_, _) =>
    {
        foreach (KeptModel kept in All.Values) kept.Close();
    };

    public static KeptModel Named(string name) => All.GetOrAdd(name, _ => new KeptModel());

    /// <summary>Under a lock on this. It never gives a model or rules other than those that are asked for.</summary>
    public Model Prepare(ToolParameters wanted, bool lookForNewFile)
    {
        string path = wanted.ModelPath ?? "", options = wanted.Options ?? "", rules = wanted.Rules?.Trim() ?? "";
        if (path.Length == 0) throw new ArgumentException("No model is named. Set the parameter ModelPath.");
        Model? model = _model;
        if (model is null || path != _path || options != _options
            || (lookForNewFile && File.GetLastWriteTimeUtc(path) != _written))
        {
            Close();
            _path = path;
            _options = options;
            _rules = "";
            _written = File.GetLastWriteTimeUtc(path);
            _model = model = Model.Open(path, Parse(options));
        }

        if (rules == _rules) return model;
        if (rules.Length > 0) model.SetRules(rules);
        else model.ResetRules();
        _rules = rules;
        return model;
    }

    /// <summary>It takes no lock, so a run in another thread cannot keep the domain from unloading.</summary>
    public void Close() => Interlocked.Exchange(ref _model, null)?.Dispose();

    private static ModelOptions Parse(string text)
    {
        var options = new ModelOptions();
        foreach (Match entry in Regex.Matches(text, """(?:"[^"]*"|[^;])+"""))
        {
            if (entry.Value.Trim().Length == 0) continue;
            string[] parts = entry.Value.Split(['='], 2);
            if (parts.Length < 2) throw new ArgumentException($"\"{entry.Value}\" in Options is not key=value.");
            string key = parts[0].Trim(), value = parts[1].Trim();
            if (value.Length > 1 && value[0] == '"' && value[value.Length - 1] == '"')
                value = value.Substring(1, value.Length - 2).Replace("\"\"", "\"");
            if (key == "operators") options.OperatorLibraries.Add(value);
            else if (options.Additional.ContainsKey(key)) throw new ArgumentException($"Options has {key} twice.");
            else options.Additional[key] = value;
        }

        // The host has libraries of its own, and must not go down with a model.
        if (!options.Additional.ContainsKey("isolate")) options.Isolation = IsolationMode.On;
        return options;
    }
}
