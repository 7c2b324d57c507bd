using System;
using System.Collections.Concurrent;
using System.Threading;
using System.Threading.Tasks;
using Sconce.Interop;

namespace Sconce;

#if NET
public sealed partial class Model : IDisposable, IAsyncDisposable
#else
public sealed partial class Model : IDisposable
#endif
{
    private static readonly TimeSpan UsualTimeout = TimeSpan.FromSeconds(30);

    /// <summary>The tasks of <c>RunAsync</c> that are not complete.</summary>
    private readonly ConcurrentDictionary<PendingRun, Task> _pending = new();

    /// <summary>Waits for the frames that began before this call. The model stays open.</summary>
    /// <param name="timeout">After that long, the rest end with <see cref="FrameCancelledException"/>.</param>
    /// <returns>Whether all ended in time. Either way, their tasks are complete.</returns>
    public Task<bool> DrainAsync(TimeSpan timeout) => DrainAsync(Handle, Microseconds(timeout));

    /// <summary>Takes no more frames, waits for those under way as <c>DrainAsync</c> does, and disposes it.</summary>
    /// <inheritdoc cref="DrainAsync(TimeSpan)"/>
    public async Task<bool> DisposeAsync(TimeSpan timeout)
    {
        ulong microseconds = Microseconds(timeout);
        _disposed = true;
        try
        {
            return await DrainAsync(_handle, microseconds).ConfigureAwait(false);
        }
        catch (ObjectDisposedException)
        {
            return _pending.IsEmpty;
        }
        finally
        {
            await OnOwnThread(() =>
            {
                Dispose();
                return true;
            }).ConfigureAwait(false);
        }
    }

    /// <summary><see cref="DisposeAsync(TimeSpan)"/> with a limit of 30 seconds.</summary>
#if NET
    public ValueTask DisposeAsync() => new(DisposeAsync(UsualTimeout));
#else
    public Task DisposeAsync() => DisposeAsync(UsualTimeout);
#endif

    /// <summary>
    /// Ends the frames that wait with <see cref="FrameCancelledException"/>, and returns when those that run have
    /// ended. Results and lent buffers stay valid.
    /// </summary>
    public void Dispose()
    {
        _disposed = true;
        _handle.ReleaseUnderCalls();
    }

    internal void Forget(PendingRun run) => _pending.TryRemove(run, out _);

    private static ulong Microseconds(TimeSpan timeout)
    {
        if (timeout == Timeout.InfiniteTimeSpan) return Imports.WaitForever;
        Require.InRange(timeout.Ticks, 0, long.MaxValue, nameof(timeout));
        return (ulong)timeout.Ticks / 10;
    }

    private static Task<bool> OnOwnThread(Func<bool> work) =>
        Task.Factory.StartNew(work, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);

    private async Task<bool> DrainAsync(ModelHandle handle, ulong microseconds)
    {
        Task[] underWay = [.. _pending.Values];
        bool inTime = await OnOwnThread(() =>
        {
            SconceStatus status = Imports.sconce_drain(handle, microseconds);
            if (status != SconceStatus.Timeout) status.Check();
            return status == SconceStatus.Ok;
        }).ConfigureAwait(false);

        // A frame's exception belongs to whoever awaits that frame.
        foreach (Task frame in underWay) await Task.WhenAny(frame).ConfigureAwait(false);
        return inTime;
    }
}
