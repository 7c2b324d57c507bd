using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Sconce.ScriptTool;

/// <summary>Tells whether any file that makes up a product has changed.</summary>
internal static class ProductFiles
{
    private const int LongestPipeline = 1 << 20;

    /// <summary>Text that differs once one of the files is written, made or removed.</summary>
    public static string Stamp(string model, ModelOptions options)
    {
        List<string> files = [model, .. StageFiles(model)];
        files.AddRange([.. files.Select(file => Path.ChangeExtension(file, ".sconce.json"))]);
        string?[] named = [options.RecipePath, options.RulesPath, options.ReferencePath];
        files.AddRange(named.OfType<string>().Where(file => file.Length > 0));
        return string.Join(" ", files.Select(file => new FileInfo(file)).Select(
            file => file.Exists ? $"{file.Length}@{file.LastWriteTimeUtc.Ticks}" : "none"));
    }

    private static IEnumerable<string> StageFiles(string model)
    {
        var pipeline = new FileInfo(model);
        bool isPipeline = pipeline.Extension.Equals(".json", StringComparison.OrdinalIgnoreCase)
            && pipeline.Exists && pipeline.Length <= LongestPipeline;
        return !isPipeline ? [] : Regex.Matches(File.ReadAllText(model), @"""(?:model|recipe)""\s*:\s*""([^""]*)""")
            .Cast<Match>()
            .Select(name => Path.Combine(pipeline.DirectoryName, Regex.Unescape(name.Groups[1].Value)));
    }
}
