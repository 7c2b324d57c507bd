using System;
using System.Linq;

namespace Sconce;

internal static class Precisions
{
    /// <summary>Of a pipeline's names, such as <c>tf32+fp32</c>, the one that rounds most counts.</summary>
    public static ModelPrecision Parse(string? names) =>
        Array.Find(
            [ModelPrecision.Int8, ModelPrecision.Fp16, ModelPrecision.Tf32],
            precision => (names ?? "").Split('+').Contains(precision.ToString(), StringComparer.OrdinalIgnoreCase));
}
