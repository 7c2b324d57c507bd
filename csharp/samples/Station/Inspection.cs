using System;
using System.Collections.Generic;
using System.Drawing;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Sconce;

namespace Station;

/// <summary>The decision on one part. It touches no control, and so runs away from the window's thread.</summary>
internal sealed class Inspection(bool passed, IReadOnlyList<string> faults, Bitmap? picture, TimeSpan? latency)
{
    /// <summary>For a model whose recipe has no rules: a smaller region, in pixels, is no defect.</summary>
    public const string UsualRules = """{"fail_if": [{"name": "defect", "area": {"at_least": 10}}]}""";

    private static readonly RunOptions InTime = new() { Deadline = TimeSpan.FromSeconds(10) };

    public bool Passed => passed;

    public IReadOnlyList<string> Faults => faults;

    /// <summary>Null, like the latency, for a part that could not be inspected. Whoever shows it disposes it.</summary>
    public Bitmap? Picture => picture;

    public TimeSpan? Latency => latency;

    public static async Task<Inspection> RunAsync(Model model, FolderCamera camera, long part, CancellationToken token)
    {
        try
        {
            CameraFrame frame = camera.Grab(part);
            using NativeResult native = await model.RunNativeAsync(frame, InTime, token).ConfigureAwait(false);
            Result result = native.ToResult();
            return new Inspection(
                result.Passed,
                [.. result.Reasons.Select(reason => reason.Text)],
                native.DrawOverlay(frame).ToBitmap(),
                result.Times.Total);
        }
        catch (SconceException error)
        {
            // A part without an answer never passes. After a lost worker, the next part runs in a new one.
            return new Inspection(false, ["Not inspected: " + error.Message], null, null);
        }
    }
}
