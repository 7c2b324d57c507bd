using Sconce.Interop;

namespace Sconce;

/// <summary>
/// A model's counts and memory at one moment. Each request is in flight, or has ended in exactly one way.
/// </summary>
public sealed class ModelStatistics
{
    internal ModelStatistics(in sconce_statistics statistics)
    {
        Submitted = (long)statistics.submitted;
        InFlight = statistics.in_flight;
        Completed = (long)statistics.completed;
        Failed = (long)statistics.failed;
        Refused = (long)statistics.refused;
        Dropped = (long)statistics.dropped;
        Expired = (long)statistics.expired;
        Cancelled = (long)statistics.cancelled;
        PinnedBytes = (long)statistics.pinned_bytes;
        PinnedBytesInUse = (long)statistics.pinned_in_use;
        PinnedAllocations = (long)statistics.pinned_allocations;
        PoolBytes = (long)statistics.pool_bytes;
        PoolBytesInUse = (long)statistics.pool_in_use;
        PoolPeakBytes = (long)statistics.pool_peak;
        PoolAllocations = (long)statistics.pool_allocations;
        PoolLimit = statistics.pool_limit == 0 ? null : (long)statistics.pool_limit;
        CardBytesInUse = (long)statistics.card_used;
        CardBytes = (long)statistics.card_total;
        ProcessBytes = (long)statistics.process_bytes;
        WorkerBytes = (long)statistics.worker_bytes;
    }

    /// <summary>Requests that were made with a valid frame.</summary>
    public long Submitted { get; }

    /// <summary>Those that wait or run.</summary>
    public long InFlight { get; }

    /// <summary>Those that gave a result.</summary>
    public long Completed { get; }

    /// <summary>Those that ended with an error, other than being refused, dropped, late or cancelled.</summary>
    public long Failed { get; }

    /// <summary>Those that found the queue full.</summary>
    public long Refused { get; }

    /// <summary>Those that a newer one pushed out.</summary>
    public long Dropped { get; }

    /// <summary>Those whose deadline passed.</summary>
    public long Expired { get; }

    /// <summary>Those that were cancelled.</summary>
    public long Cancelled { get; }

    /// <summary>This model's host buffers: staging, lent buffers and native results.</summary>
    public long PinnedBytes { get; }

    /// <summary>The part of those that is not idle.</summary>
    public long PinnedBytesInUse { get; }

    /// <summary>How often one had to be allocated.</summary>
    public long PinnedAllocations { get; }

    /// <summary>The pool that all models on the device share.</summary>
    public long PoolBytes { get; }

    /// <summary>The part of it that is not idle.</summary>
    public long PoolBytesInUse { get; }

    /// <summary>The pool's peak.</summary>
    public long PoolPeakBytes { get; }

    /// <summary>How often it had to allocate.</summary>
    public long PoolAllocations { get; }

    /// <summary>Its cap in bytes, or null.</summary>
    public long? PoolLimit { get; }

    /// <summary>What is used of the whole GPU, by other programs too. 0 on the CPU.</summary>
    public long CardBytesInUse { get; }

    /// <summary>All of the GPU's memory. 0 on the CPU.</summary>
    public long CardBytes { get; }

    /// <summary>The resident memory of this process.</summary>
    public long ProcessBytes { get; }

    /// <summary>That of the model's worker, or 0.</summary>
    public long WorkerBytes { get; }
}
