using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Sconce;

namespace CameraCallback;

/// <summary>How one frame ended. It has a result, or else an error.</summary>
internal sealed class FrameReport(long frameNumber, Result? result, string? error)
{
    public long FrameNumber { get; } = frameNumber;

    /// <summary>Frames that came while too many reports were unread share one report, up to this frame.</summary>
    public long LastFrameNumber { get; set; } = frameNumber;

    public Result? Result => result;

    public string? Error => error;

    /// <summary>Never after an error, or without rules.</summary>
    public bool Passed => result is not null && result.Has(ResultParts.Verdict) && result.Passed;
}

/// <summary>
/// Inspects frames that a camera's SDK hands to a callback: on the SDK's own thread, which must not block, and in
/// memory that the SDK reuses as soon as the callback returns. Copy this file into your program.
/// </summary>
internal sealed class CameraInspection(string modelPath) : IDisposable
{
    private const int MostUnreadReports = 256;

    // With Refuse, a full queue turns a frame away at once. The default would hold up the SDK's thread in the end.
    private static readonly ModelOptions Options = new() { WhenFull = QueueFullMode.Refuse, QueueLength = 4 };

    private readonly BlockingCollection<Task<FrameReport>> _frames = [];
    private readonly object _gate = new();
    private FrameReport? _skipped;

    public Model Model { get; } = Model.Open(modelPath, Options);

    /// <summary>
    /// Call this from the SDK's callback. It copies the pixels, and returns without waiting for the network. A bad
    /// frame is reported like any other, since an exception would end the SDK's thread.
    /// </summary>
    public void OnFrame(IntPtr pixels, long bytes, int width, int height, int stride, int pfncCode, long frameNumber)
    {
        lock (_gate)
        {
            if (_frames.Count >= MostUnreadReports)
            {
                _skipped ??= new FrameReport(frameNumber, null, "too many earlier reports were unread");
                _skipped.LastFrameNumber = frameNumber;
                return;
            }

            ReportSkipped();
            CameraFrame frame = CameraFrame.FromBuffer(pixels, bytes, width, height, (FrameFormat)pfncCode, stride);
            _frames.Add(Inspect(frame.WithTag(frameNumber)));
        }
    }

    /// <summary>For one thread of your own: a report for each frame, in the camera's order.</summary>
    public IEnumerable<FrameReport> Reports()
    {
        foreach (Task<FrameReport> frame in _frames.GetConsumingEnumerable(CancellationToken.None))
            yield return frame.Result;
    }

    /// <summary>Call this once the camera has stopped. <see cref="Reports"/> ends after the last frame.</summary>
    public void Finish()
    {
        lock (_gate) ReportSkipped();
        _frames.CompleteAdding();
    }

    public void Dispose()
    {
        Model.Dispose();
        _frames.Dispose();
    }

    private void ReportSkipped()
    {
        if (_skipped is not null) _frames.Add(Task.FromResult(_skipped));
        _skipped = null;
    }

    /// <summary>All up to the await runs on the SDK's thread, while the pixels are still there.</summary>
    private async Task<FrameReport> Inspect(CameraFrame frame)
    {
        try
        {
            Result result = await Model.RunAsync(frame).ConfigureAwait(false);
            return new FrameReport(frame.Tag, result, null);
        }
        catch (Exception error) when (error is SconceException or ArgumentException or ObjectDisposedException)
        {
            return new FrameReport(frame.Tag, null, error.Message);
        }
    }
}
