using System;
using System.Diagnostics;
using Sconce.Interop;

namespace Sconce;

/// <summary>Counts one model's frames that have ended, and whose tasks wait for a thread of the pool.</summary>
/// <remarks>
/// The bound is kept by the next <c>RunAsync</c>, which adds nothing here while this is full. Sconce's callback thread
/// must not wait for the pool instead: every thread of the pool may be waiting for Sconce.
/// </remarks>
internal sealed class PoolHandOver(QueueFullMode whenFull)
{
    private const long MostFrames = 256, MostPixels = 1L << 30, StalledSeconds = 5;

    private readonly object _gate = new();
    private long _frames, _pixels, _turnedAway, _lastProgress;

    public bool IsFull
    {
        get
        {
            lock (_gate) return _frames >= MostFrames || _pixels >= MostPixels;
        }
    }

    /// <summary>Whether a caller may be held up.</summary>
    public bool Blocks => whenFull == QueueFullMode.Wait;

    public void Add(long pixels)
    {
        lock (_gate)
        {
            if (_frames++ == 0) _lastProgress = Stopwatch.GetTimestamp();
            _pixels += pixels;
        }
    }

    public void Remove(long pixels)
    {
        lock (_gate)
        {
            _frames--;
            _pixels -= pixels;
            _lastProgress = Stopwatch.GetTimestamp();
        }
    }

    /// <summary>Counts a frame that is not submitted, and gives its exception.</summary>
    public Exception TurnAway(long tag)
    {
        lock (_gate) _turnedAway++;
        SconceStatus status = whenFull == QueueFullMode.Refuse ? SconceStatus.QueueFull : SconceStatus.Dropped;
        return status.ToException(
            FormattableString.Invariant($"tag {(ulong)tag}: too many earlier results still wait for the thread pool. ")
                + "Keep continuations short, and do not block the pool's threads",
            tag);
    }

    /// <summary>Adds what the native library cannot see.</summary>
    public void AddTo(ref sconce_health health)
    {
        AddTurnedAway(ref health.submitted, ref health.refused, ref health.dropped);
        lock (_gate)
        {
            health.callbacks_waiting += (uint)_frames;
            bool stuck = _frames > 0 && Stopwatch.GetTimestamp() - _lastProgress > StalledSeconds * Stopwatch.Frequency;
            if (stuck && health.state == ModelState.Serving) health.state = ModelState.Stalled;
        }
    }

    public void AddTurnedAway(ref ulong submitted, ref ulong refused, ref ulong dropped)
    {
        lock (_gate)
        {
            submitted += (ulong)_turnedAway;
            (whenFull == QueueFullMode.Refuse ? ref refused : ref dropped) += (ulong)_turnedAway;
        }
    }
}
