using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>Whether a model takes frames.</summary>
public enum ModelState
{
    /// <summary>It does.</summary>
    Serving = 1,

    /// <summary>Frames wait for a new worker.</summary>
    Restarting = 2,

    /// <summary>Frames end with <see cref="ModelUnavailableException"/> until a later restart works.</summary>
    BackingOff = 3,

    /// <summary>
    /// This process's CUDA context is lost, or loading the model ends its worker. A swap mends the latter.
    /// </summary>
    Failed = 4,

    /// <summary>Frames are in flight, and the network, a callback or the thread pool has stopped ending them.</summary>
    Stalled = 5,
}

/// <summary>A model's condition at one moment.</summary>
public sealed class ModelHealth
{
    internal ModelHealth(in sconce_health health)
    {
        State = health.state;
        WorkerProcessId = health.worker_id == 0 ? null : (int)health.worker_id;
        Restarts = (int)health.restarts;
        LastFault = health.last_fault;
        Swaps = (int)health.swaps;
        LatencyP50 = StageTimes.FromMilliseconds(health.p50_ms);
        LatencyP95 = StageTimes.FromMilliseconds(health.p95_ms);
        LatencyP99 = StageTimes.FromMilliseconds(health.p99_ms);
        LatencyMax = StageTimes.FromMilliseconds(health.max_ms);
        Submitted = (long)health.submitted;
        Completed = (long)health.completed;
        Failed = (long)health.failed;
        Refused = (long)health.refused;
        Dropped = (long)health.dropped;
        Expired = (long)health.expired;
        Cancelled = (long)health.cancelled;
        InFlight = (long)health.in_flight;
        Waiting = health.waiting;
        ResultsWaiting = health.callbacks_waiting;
        OldestAge = StageTimes.FromMilliseconds(health.oldest_ms);
        PinnedBytes = (long)health.pinned_bytes;
        PoolBytes = (long)health.pool_bytes;
        ProcessBytes = (long)health.process_bytes;
        WorkerBytes = (long)health.worker_bytes;
        Threads = (int)health.threads;
        Descriptors = (int)health.descriptors;
    }

    /// <summary>Whether it takes frames.</summary>
    public ModelState State { get; }

    /// <summary>Its worker, or null in this process and between two workers.</summary>
    public int? WorkerProcessId { get; }

    /// <summary>Workers lost since it was opened.</summary>
    public int Restarts { get; }

    /// <summary>What ended the last of them, or <see cref="SconceStatus.Ok"/>.</summary>
    public SconceStatus LastFault { get; }

    /// <summary>Swaps that succeeded.</summary>
    public int Swaps { get; }

    /// <summary>The median time from the call to the result, over the last 1,024 requests that gave one.</summary>
    public TimeSpan LatencyP50 { get; }

    /// <summary>The 95th percentile of the same.</summary>
    public TimeSpan LatencyP95 { get; }

    /// <summary>The 99th percentile of the same.</summary>
    public TimeSpan LatencyP99 { get; }

    /// <summary>The longest of the same.</summary>
    public TimeSpan LatencyMax { get; }

    /// <inheritdoc cref="ModelStatistics.Submitted"/>
    public long Submitted { get; }

    /// <inheritdoc cref="ModelStatistics.Completed"/>
    public long Completed { get; }

    /// <inheritdoc cref="ModelStatistics.Failed"/>
    public long Failed { get; }

    /// <inheritdoc cref="ModelStatistics.Refused"/>
    public long Refused { get; }

    /// <inheritdoc cref="ModelStatistics.Dropped"/>
    public long Dropped { get; }

    /// <inheritdoc cref="ModelStatistics.Expired"/>
    public long Expired { get; }

    /// <inheritdoc cref="ModelStatistics.Cancelled"/>
    public long Cancelled { get; }

    /// <inheritdoc cref="ModelStatistics.InFlight"/>
    public long InFlight { get; }

    /// <summary>Of those in flight, the requests that the engine does not have yet.</summary>
    public long Waiting { get; }

    /// <summary>Frames that have ended, and whose tasks still wait for a callback or for the thread pool.</summary>
    public long ResultsWaiting { get; }

    /// <summary>The time since the call of the oldest request that waits or runs, or zero.</summary>
    public TimeSpan OldestAge { get; }

    /// <inheritdoc cref="ModelStatistics.PinnedBytes"/>
    public long PinnedBytes { get; }

    /// <inheritdoc cref="ModelStatistics.PoolBytes"/>
    public long PoolBytes { get; }

    /// <inheritdoc cref="ModelStatistics.ProcessBytes"/>
    public long ProcessBytes { get; }

    /// <inheritdoc cref="ModelStatistics.WorkerBytes"/>
    public long WorkerBytes { get; }

    /// <summary>The threads of this process and the worker together.</summary>
    public int Threads { get; }

    /// <summary>Their file descriptors, or on Windows their handles.</summary>
    public int Descriptors { get; }

    /// <inheritdoc/>
    public override string ToString() =>
        FormattableString.Invariant($"{State}: {Completed} done, {Failed} failed, {Expired} expired, ")
        + FormattableString.Invariant($"{Refused} refused, {Dropped} dropped, {Cancelled} cancelled, ")
        + FormattableString.Invariant($"{InFlight} in flight, {ResultsWaiting} results waiting, {Restarts} restarts, ")
        + FormattableString.Invariant($"p99 {LatencyP99.TotalMilliseconds:0.##} ms");
}
