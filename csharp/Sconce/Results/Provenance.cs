using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>What made a result. The results of one model and one revision of its rules share one of these.</summary>
internal sealed unsafe class Provenance
{
    public static readonly Provenance None = new(default);

    public Provenance(in sconce_result_info info)
    {
        ModelName = Utf8.Decode(info.model_name);
        ModelSha256 = Utf8.Decode(info.model_sha256);
        RecipeSha256 = Utf8.Decode(info.recipe_sha256);
        RulesSha256 = Utf8.Decode(info.rules_sha256);
        Device = Utf8.Decode(info.device);
        Precision = Precisions.Parse(Utf8.Decode(info.precision));
        Engine = Enum.TryParse(Utf8.Decode(info.engine), ignoreCase: true, out InferenceEngine engine) ? engine : 0;
        RulesRevision = (long)info.rules_revision;
    }

    public string ModelName { get; }

    public string ModelSha256 { get; }

    public string RecipeSha256 { get; }

    public string RulesSha256 { get; }

    public string Device { get; }

    public ModelPrecision Precision { get; }

    public InferenceEngine Engine { get; }

    public long RulesRevision { get; }
}
