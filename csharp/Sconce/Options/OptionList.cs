using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading;
using Sconce.Interop;

namespace Sconce;

/// <summary><see cref="ModelOptions"/> as they were at the call, in the native library's words.</summary>
internal sealed class OptionList
{
    private readonly List<KeyValuePair<string, string>> _entries = [];

    public OptionList(ModelOptions? options)
    {
        if (options is null) return;
        Add("device", options.Device?.ToString());
        Add("precision", Word((int?)options.Precision, "fp32", "fp16", "int8", "tf32"));
        Add("engine", Word((int?)options.Engine, "auto", "libtorch", "onnxruntime", "tensorrt"));
        Add("engine_cache", options.EngineCacheFolder);
        Add("pixel_size", options.PixelSize?.ToString());
        Add("reference", options.ReferencePath);
        Add("probabilities", Switch(options.Probabilities));
        Add("isolate", Word((int?)options.Isolation, "auto", "off", "on"));
        Add("worker", options.Worker);
        Add("recipe", options.RecipePath);
        foreach (string library in options.OperatorLibraries) Add("operators", library ?? "");
        Add("self_check", Switch(options.SelfCheck));
        Add("regions", Switch(options.Regions));
        Add("mask", Switch(options.Mask));
        Add("rules", options.RulesPath);
        Add("save_failed", options.SaveFailedFolder);
        Add("save_failed_limit", Number(options.SaveFailedLimit));
        Add("lanes", Number(options.Lanes));
        Add("batch", Number(options.Batch));
        Add("batch_delay", ShortTime(options.BatchDelay));
        Add("keep_warm", ShortTime(options.KeepWarm));
        Add("autotune", Switch(options.Autotune));
        Add("rewrites", Switch(options.Rewrites));
        Add("queue", Number(options.QueueLength));
        Add("backlog", Number(options.Backlog));
        Add("when_full", Word((int?)options.WhenFull, "block", "refuse", "drop-oldest"));
        Add("memory_limit", Number(options.MemoryLimit));
        Add("pinned_limit", Number(options.PinnedLimit));
        Add("threads", Number(options.Threads));
        Add("deterministic", Switch(options.Deterministic));
        Add("graphs", Switch(options.Graphs));
        Add("priority", Word((int?)options.Priority, "normal", "low", "high"));
        Add("watchdog", Time(options.Watchdog));
        Add("open_timeout", Time(options.OpenTimeout));
        foreach (KeyValuePair<string, string> entry in options.Additional)
        {
            if (entry.Key.IndexOfAny([';', '=']) >= 0)
                throw new ArgumentException($"\"{entry.Key}\" is not one option's key.", nameof(options));
            Add(entry.Key.Trim(), entry.Value ?? "");
        }
    }

    /// <summary>For options that the library has accepted. It does not report this one.</summary>
    public QueueFullMode WhenFull =>
        _entries.Find(entry => entry.Key.Equals("when_full", StringComparison.OrdinalIgnoreCase)).Value
            ?.ToUpperInvariant() switch
        {
            "REFUSE" => QueueFullMode.Refuse,
            "DROP-OLDEST" => QueueFullMode.DropOldest,
            _ => QueueFullMode.Wait,
        };

    public byte[] Encode() => Utf8.Encode(ToString(), "options");

    public override string ToString() =>
        string.Join(";", _entries.Select(entry => $"{entry.Key}={Quoted(entry.Value)}"));

    private static string Quoted(string value) =>
        value.IndexOfAny([';', '"']) < 0 && value.Trim().Length == value.Length
            ? value
            : $"\"{value.Replace("\"", "\"\"")}\"";

    /// <summary>A value that the enum lacks goes as its number, for the native library to refuse by name.</summary>
    private static string? Word(int? choice, params string[] words) =>
        choice >= 0 && choice < words.Length ? words[choice.Value] : Number(choice);

    private static string? Switch(bool? on) => on is null ? null : on.Value ? "on" : "off";

    private static string? Number(long? number) => number?.ToString(CultureInfo.InvariantCulture);

    private static string? Time(TimeSpan? time) => time is null ? null
        : time == Timeout.InfiniteTimeSpan || time == TimeSpan.MaxValue ? "off"
        : Number((long)Math.Ceiling(time.Value.TotalMilliseconds)) + "ms";

    private static string? ShortTime(TimeSpan? time) => time is null ? null
        : time == TimeSpan.Zero ? "off"
        : Number((long)Math.Ceiling(time.Value.Ticks / 10.0)) + "us";

    private void Add(string key, string? value)
    {
        if (value is not null) _entries.Add(new(key, value));
    }
}
