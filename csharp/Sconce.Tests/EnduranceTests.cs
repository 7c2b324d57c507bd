using System.Diagnostics;

namespace Sconce.Tests;

internal static class EnduranceTests
{
    private const int Tasks = 16;

    public static void TenThousandFramesFromSixteenTasksLeaveNoTrace()
    {
        long lines = 0;
        void Throw(object? sender, SconceLogEventArgs line) =>
            throw new InvalidOperationException($"line {Interlocked.Increment(ref lines)}");

        ThreadPool.GetMinThreads(out int workers, out int ports);
        ThreadPool.SetMinThreads(Tasks + 4, ports);
        SconceLog.Level = SconceLogLevel.Debug;
        SconceLog.Logged += Throw;
        try
        {
            using Model model = Lab.Open("levels", options => options.Lanes = 2);
            new Storm(model).Run(2_400);
            var before = new Footprint(model);
            var storm = new Storm(model);
            storm.Run(10_000);

            // A worker ends a model's threads a moment after its release, and Mono may need a further collection to
            // find an abandoned one. Not one byte, thread or descriptor may stay for good.
            var waiting = Stopwatch.StartNew();
            var after = new Footprint(model);
            while (after.HoldsMoreThan(before) && waiting.Elapsed.TotalSeconds < 90)
            {
                WipeIdleStacks();
                after = new Footprint(model);
            }

            Console.Write($"{storm}; {lines} log lines; before: {before}; after: {after}; ");

            Check.That(storm.Raced > 0 && storm.Collections > 10 && lines >= 10_000, "every hazard took place");
            Check.That(!after.HoldsMoreThan(before), "no buffer, model, thread or descriptor is left");

            // The smallest object takes 24 bytes, so one for each frame would be 240 kB.
            Check.That(after.Managed - before.Managed < 120_000, "the managed heap did not grow");
            Check.That(after.Resident < before.Resident * 1.03, "the processes did not grow");
        }
        finally
        {
            SconceLog.Logged -= Throw;
            ThreadPool.SetMinThreads(workers, ports);
        }
    }

    /// <summary>Mono takes any word on an idle thread's stack for a reference, even one that old work left.</summary>
    private static void WipeIdleStacks()
    {
        static long Descend(long depth, long zero) => depth == 0 ? zero : Descend(depth - 1, zero) + zero;

        Task.WaitAll([.. Enumerable.Range(0, 2 * Tasks).Select(_ => Task.Run(() =>
        {
            Thread.Sleep(50);
            return Descend(1000, 0);
        }))]);
    }

    /// <summary>
    /// Sends frames in every way, while one thread forces collections and another disposes models under them.
    /// </summary>
    private sealed class Storm(Model steady)
    {
        private volatile Model _doomed = Lab.Open("levels");
        private volatile bool _over;
        private int _answered, _raced, _collections, _models;

        public int Raced => _raced;

        public int Collections => _collections;

        public void Run(int frames)
        {
            Task[] hazards = [Repeat(Collect), Repeat(Replace)];
            try
            {
                Task.WaitAll([.. Enumerable.Range(0, Tasks).Select(
                    task => Task.Run(() => Send(task * frames / Tasks, frames / Tasks)))]);
            }
            finally
            {
                _over = true;
                Task.WaitAll(hazards);
                _doomed.Dispose();
            }

            Check.Equal(frames, _answered);
        }

        public override string ToString() =>
            $"{_answered} right answers, {_collections} collections, {_models} models, {_raced} frames met a Dispose";

        private async Task Send(int first, int count)
        {
            var reused = new Result();
            for (int number = first; number < first + count; number++)
            {
                Patch patch = Patch.Numbered(number);
                try
                {
                    patch.Verify(await Ask(number % 3 == 0 ? _doomed : steady, patch, number, reused));
                }
                catch (ObjectDisposedException) when (number % 3 == 0)
                {
                    Interlocked.Increment(ref _raced);
                    patch.Verify(await Ask(steady, patch, number, reused));
                }

                Interlocked.Increment(ref _answered);
            }
        }

        /// <summary>Native results and lent buffers are left to the finalizer.</summary>
        private static async Task<Result> Ask(Model model, Patch patch, int number, Result reused)
        {
            switch (number % 5)
            {
                case 0: return model.Run(patch.Frame());
                case 1: return await model.RunAsync(patch.Frame());
                case 2: return model.RunNative(patch.Frame()).ToResult();
                case 3:
                    model.RunInto(patch.Frame(), reused);
                    return reused;
                default:
                    LentBuffer lent = model.Lend(Patch.Width * Patch.Height);
                    lent.Write(patch.Pixels());
                    return await model.RunAsync(
                        CameraFrame.FromBuffer(lent, Patch.Width, Patch.Height, FrameFormat.Mono8).WithTag(number));
            }
        }

        private void Collect()
        {
            GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: true, compacting: true);
            _collections++;
        }

        /// <summary>Every other model is left to the finalizer.</summary>
        private void Replace()
        {
            Model next = Lab.Open("levels");
            if (_models++ % 2 == 0) _doomed.Dispose();
            _doomed = next;
        }

        private Task Repeat(Action hazard) => Task.Factory.StartNew(
            () =>
            {
                for (; !_over; Thread.Sleep(20)) hazard();
            },
            CancellationToken.None,
            TaskCreationOptions.LongRunning,
            TaskScheduler.Default);
    }

    /// <summary>What is held once the finalizers have run and idle memory is returned.</summary>
    private sealed class Footprint
    {
        public Footprint(Model model)
        {
            SconceLog.Flush(Timeout.InfiniteTimeSpan);
            for (int i = 0; i < 3; i++) Lab.Collect();
            model.Trim();
            Managed = GC.GetTotalMemory(forceFullCollection: true);
            Native = model.GetStatistics();
            Health = model.GetHealth();
            if (Environment.OSVersion.Platform == PlatformID.Win32NT) return; // the threads' names come from /proc
            SconceThreads = ThreadsOf("self") + (Health.WorkerProcessId is { } worker ? ThreadsOf($"{worker}") : 0);
        }

        public long Managed { get; }

        public ModelStatistics Native { get; }

        public ModelHealth Health { get; }

        public int SconceThreads { get; }

        public long Resident => Native.ProcessBytes + Native.WorkerBytes;

        public bool HoldsMoreThan(Footprint other) =>
            Native.PinnedBytesInUse > other.Native.PinnedBytesInUse
            || Native.PoolBytesInUse > other.Native.PoolBytesInUse
            || Health.Descriptors > other.Health.Descriptors
            || SconceThreads > other.SconceThreads;

        public override string ToString() =>
            $"{Managed / 1000} kB managed, {Resident / 1000} kB resident, {Native.PinnedBytesInUse} B pinned, "
            + $"{Native.PoolBytesInUse} B pooled, {SconceThreads} threads, {Health.Descriptors} descriptors";

        /// <summary>By name, since the runtime's pool grows and shrinks as it likes.</summary>
        private static int ThreadsOf(string process) => Directory.GetDirectories($"/proc/{process}/task").Count(IsOurs);

        private static bool IsOurs(string thread)
        {
            try
            {
                return File.ReadAllText(thread + "/comm").StartsWith("sconce", StringComparison.Ordinal);
            }
            catch (IOException)
            {
                return false;
            }
        }
    }
}
