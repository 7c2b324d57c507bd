namespace Sconce.Tests;

/// <summary>Nothing piles up behind <c>RunAsync</c>, and health shows what waits.</summary>
internal static class BoundTests
{
    public static void AFullBacklogHoldsTheCallerUntilRoomADeadlineOrItsToken()
    {
        using Model model = Lab.Open("gate", options =>
        {
            options.QueueLength = 2;
            options.Backlog = 5;
        });
        using var gate = new Gate();
        using var source = new CancellationTokenSource();
        gate.Close();
        Task<Result>[] held = [.. Enumerable.Range(0, 1 + 2 + 5).Select(_ => model.RunAsync(Lab.Grey(51)))];
        gate.AwaitCalls(1);
        Thread.Sleep(100);
        ModelHealth health = model.GetHealth();
        Check.Equal("8 8", $"{health.Submitted} {health.InFlight}");
        Check.That(health.Waiting >= 5 && health.OldestAge.TotalMilliseconds >= 100, "the backlog is seen");

        Task<Result> late = model.RunAsync(Lab.Grey(1), new RunOptions { Deadline = TimeSpan.FromMilliseconds(30) });
        Check.Fails<DeadlineExpiredException>(late);
        Task<Task<Result>> cancelled = OnOwnThread(() => model.RunAsync(Lab.Grey(2), source.Token));
        Task<Task<Result>> patient = OnOwnThread(() => model.RunAsync(Lab.Grey(51)));
        Check.Equal(-1, Task.WaitAny([cancelled, patient], 200));
        source.Cancel();
        Check.Fails<TaskCanceledException>(Check.Gives(cancelled));
        Check.Mentions("0 done, 0 failed, 1 expired, 0 refused, 0 dropped, 1 cancelled", model.GetHealth().ToString());

        gate.Open();
        Check.Near(0.2, Check.Gives(Check.Gives(patient)).Classes[0].Score);
        Check.That(held.All(frame => Check.Gives(frame).Times.Total.TotalMilliseconds >= 300), "waiting is timed");
    }

    public static void ResultsThatThePoolDoesNotTakeHoldUpOrTurnAwayTheNextFrames()
    {
        using Model waiting = Lab.Open("means"), refusing = Lab.Open("means", o => o.WhenFull = QueueFullMode.Refuse);
        var frames = new List<Task<Result>>();
        using (new BusyPool())
        {
            for (int sent = 1; sent <= 256; sent++)
            {
                frames.AddRange([waiting.RunAsync(Lab.Grey(51)), refusing.RunAsync(Lab.Grey(51))]);
                Check.Eventually(() => refusing.GetStatistics().Completed == sent, "the frame has run");
            }

            Check.Eventually(() => waiting.HandOver.IsFull && refusing.HandOver.IsFull, "all results wait");
            Check.That(!frames.Any(frame => frame.IsCompleted), "the pool took none");
            Task<Result> direct = waiting.RunAsync(Lab.Grey(102));
            Check.That(direct.IsCompleted, "the call waited for its own result");
            Check.Near(0.4, direct.Result.Classes[0].Score);
            Check.Equal(7, Check.Fails<QueueFullException>(refusing.RunAsync(Lab.Grey(7))).Tag);
            ModelHealth health = refusing.GetHealth();
            Check.Equal("257 256 1", $"{health.Submitted} {health.Completed} {health.Refused}");
            Check.Eventually(() => waiting.GetHealth().ResultsWaiting == 256, "health counts them");
            Check.Eventually(() => waiting.GetHealth().State == ModelState.Stalled, "health says that they are stuck");
        }

        foreach (Task<Result> frame in frames) Check.Near(0.2, Check.Gives(frame).Classes[0].Score);
        Check.Equal(ModelState.Serving, waiting.GetHealth().State);
    }

#if NET
    /// <summary>Mono ignores memory pressure.</summary>
    public static void AbandonedResultsAndBuffersAreCollectedForTheirNativeSize()
    {
        const int Side = 2000, Rounds = 80;
        using Model model = Lab.Open("levels", options => options.Regions = false);
        CameraFrame frame = CameraFrame.FromArray(new byte[Side * Side], Side, Side, FrameFormat.Mono8);
        foreach (Action abandon in (Action[])[() => model.RunNative(frame), () => model.Lend(Side * Side)])
        {
            Lab.Collect();
            long most = 0;
            for (int round = 0; round < Rounds; round++)
            {
                abandon();
                GC.WaitForPendingFinalizers();
                Thread.Sleep(5);
                most = Math.Max(most, model.GetStatistics().PinnedBytesInUse);
            }

            Check.That(most < (long)Side * Side * Rounds / 2, $"{most} bytes are under half of all");
        }
    }
#endif

    private static Task<T> OnOwnThread<T>(Func<T> work) =>
        Task.Factory.StartNew(work, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);

    /// <summary>Keeps every thread of the pool busy, until it is disposed.</summary>
    private sealed class BusyPool : IDisposable
    {
        private readonly TaskCompletionSource<bool> _over = new();
        private readonly int _most, _ports;

        public BusyPool()
        {
            ThreadPool.GetMaxThreads(out _most, out _ports);
            ThreadPool.GetMinThreads(out int least, out _);
            int threads = Math.Max(least, Environment.ProcessorCount);
            Check.That(ThreadPool.SetMaxThreads(threads, _ports), "the pool is limited");

            // The queue keeps its order, so what comes later waits behind those of these that have no thread.
            for (int i = 0; i < threads + 64; i++) ThreadPool.QueueUserWorkItem(_ => _over.Task.Wait());
        }

        public void Dispose()
        {
            _over.SetResult(true);
            ThreadPool.SetMaxThreads(_most, _ports);
        }
    }
}
