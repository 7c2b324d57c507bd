namespace Sconce.Tests;

/// <summary>Each gate is made after its model, so that it opens before the model waits for its frames.</summary>
internal static class AsyncTests
{
    public static void WaitingFramesHoldNoThreadAndKeepTheirPixels()
    {
        using Model model = Lab.Open("gate", options => options.QueueLength = 2);
        using var gate = new Gate();
        Check.Gives(model.RunAsync(Lab.Grey(1)));
        int threads = model.GetHealth().Threads;
        gate.Close();

        byte[] pixels = new byte[64];
        var frames = new List<Task<Result>>();
        for (int level = 0; level < 250; level++)
        {
            for (int i = 0; i < pixels.Length; i++) pixels[i] = (byte)level;
            frames.Add(model.RunAsync(CameraFrame.FromArray(pixels, 8, 8, FrameFormat.Mono8).WithTag(level)));
        }

        gate.AwaitCalls(1);
        Check.Eventually(() => BusyPoolThreads() == 0, "no thread of the pool is held");
        Check.That(model.GetHealth().Threads <= threads + 2, "250 frames that wait started no threads of their own");
        Check.That(!frames.Any(frame => frame.IsCompleted), "all frames wait");

        gate.Open();
        for (int level = 0; level < 250; level++)
            Check.Near(level / 255.0, Check.Gives(frames[level]).Classes[0].Score);
    }

    public static void FramesStartInTheOrderOfTheCalls()
    {
        using Model model = Lab.Open("counting", options => options.QueueLength = 2);
        Task<Result>[] frames = [.. Enumerable.Range(0, 300).Select(_ => model.RunAsync(Lab.Grey(0)))];
        double[] counts = [.. frames.Select(frame => (double)Check.Gives(frame).Tensors[0].ToArray<float>()[0])];
        Check.Same(Enumerable.Range(0, 300).Select(i => counts[0] + i), counts);
    }

    public static void AContinuationRunsOnThePoolAndMayBlockOrDispose()
    {
        using Model other = Lab.Open("means"), model = Lab.Open("gate");
        using var gate = new Gate();
        gate.Close();
        Task<bool> after = model.RunAsync(Lab.Grey(1)).ContinueWith(
            _ =>
            {
                // On the one callback thread, this would wait for itself.
                Check.Gives(other.RunAsync(Lab.Grey(2)));
                model.Dispose();
                return Thread.CurrentThread.IsThreadPoolThread;
            },
            CancellationToken.None,
            TaskContinuationOptions.ExecuteSynchronously,
            TaskScheduler.Default);
        gate.Open();
        Check.That(Check.Gives(after), "it ran on the pool");
    }

    public static void ATokenEndsAFrameThatRunsQueuesOrWaits()
    {
        using Model model = Lab.Open("gate", options => options.QueueLength = 2);
        using var gate = new Gate();
        using var source = new CancellationTokenSource();
        gate.Close();
        Task[] frames = [.. Enumerable.Range(1, 6).Select(level => model.RunAsync(Lab.Grey(level), source.Token))];
        Task<Result> spared = model.RunAsync(Lab.Grey(51));
        gate.AwaitCalls(1);
        source.Cancel();
        foreach (Task frame in frames)
            Check.Equal(source.Token, Check.Fails<TaskCanceledException>(frame).CancellationToken);
        Check.That(model.RunAsync(Lab.Grey(1), source.Token).IsCanceled, "a late frame is cancelled at once");

        // A frame ends at once, but leaves a worker's queue a moment later. The spared one then takes its place.
        Check.Eventually(() => model.GetHealth().Waiting == 0, "the engine has given the cancelled frames back");
        gate.Open();
        Check.Near(0.2, Check.Gives(spared).Classes[0].Score);
        Check.Equal(2, gate.Calls());
    }

    public static void ADeadlineEndsAFrameWhereverItIs()
    {
        using Model model = Lab.Open("gate", options => options.QueueLength = 2);
        using var gate = new Gate();
        gate.Close();
        var soon = new RunOptions { Deadline = TimeSpan.FromMilliseconds(50) };
        Task[] early = [model.RunAsync(Lab.Grey(1), soon), model.RunAsync(Lab.Grey(2), soon)];
        foreach (Task frame in early) Check.Fails<DeadlineExpiredException>(frame);
        Check.Equal(3, Check.Throws<DeadlineExpiredException>(() => model.Run(Lab.Grey(3), soon)).Tag);

        Task[] patient = [.. Enumerable.Range(0, 4).Select(_ => model.RunAsync(Lab.Grey(4)))];
        Check.Equal(5, Check.Fails<DeadlineExpiredException>(model.RunAsync(Lab.Grey(5), soon)).Tag);
        gate.Open();
        Check.That(!Check.Ended(Task.WhenAll(patient)).IsFaulted, "frames without a deadline ran");
    }

    public static void AFullQueueRefusesOrDropsAsAsked()
    {
        foreach (QueueFullMode mode in (QueueFullMode[])[QueueFullMode.Refuse, QueueFullMode.DropOldest])
        {
            using Model model = Lab.Open("gate", options =>
            {
                options.QueueLength = 1;
                options.WhenFull = mode;
            });
            using var gate = new Gate();
            gate.Close();
            Task<Result> running = model.RunAsync(Lab.Grey(1));
            gate.AwaitCalls(1);
            Task<Result> older = model.RunAsync(Lab.Grey(2)), newer = model.RunAsync(Lab.Grey(3));
            if (mode == QueueFullMode.Refuse) Check.Equal(3, Check.Fails<QueueFullException>(newer).Tag);
            else Check.Equal(2, Check.Fails<FrameDroppedException>(older).Tag);
            gate.Open();
            Check.Equal(1, Check.Gives(running).Tag);
            Check.Gives(mode == QueueFullMode.Refuse ? older : newer);
            ModelStatistics counts = model.GetStatistics();
            Check.Equal(1, mode == QueueFullMode.Refuse ? counts.Refused : counts.Dropped);
        }
    }

    public static void DisposeEndsWhatWaitsAndLetsWhatRunsFinish()
    {
        using Model model = Lab.Open("gate", options => options.QueueLength = 2);
        using var gate = new Gate();
        gate.Close();
        Task<Result> running = model.RunAsync(Lab.Grey(51));
        gate.AwaitCalls(1);
        Task[] waiting = [
            .. Enumerable.Range(0, 6).Select(_ => model.RunAsync(Lab.Grey(1))),
            Task.Run(() => model.Run(Lab.Grey(2)))];
        Check.Eventually(() => model.GetStatistics().Submitted == 8, "every frame waits or runs");
        Task disposing = Task.Run(model.Dispose);
        foreach (Task frame in waiting) Check.Fails<FrameCancelledException>(frame);
        Check.That(!disposing.IsCompleted, "Dispose waits for the frame that runs");
        gate.Open();
        Check.Near(0.2, Check.Gives(running).Classes[0].Score);
        Check.Ended(disposing);
    }

    public static void AFrameKeepsItsModelAndItsLentBufferAlive()
    {
        using var gate = new Gate();
        Task<Result>[] frames = Check.Gives(Task.Run(() =>
        {
            Model model = Lab.Open("gate", options => options.QueueLength = 1);
            gate.Close();
            return Enumerable.Range(0, 4).Select(_ =>
            {
                LentBuffer buffer = model.Lend(64);
                buffer.Write(Lab.Grey(51).ToArray());
                return model.RunAsync(CameraFrame.FromBuffer(buffer, 8, 8, FrameFormat.Mono8));
            }).ToArray();
        }));
        Lab.Collect();
        gate.Open();
        foreach (Task<Result> frame in frames) Check.Near(0.2, Check.Gives(frame).Classes[0].Score);
    }

    private static int BusyPoolThreads()
    {
        ThreadPool.GetMaxThreads(out int all, out _);
        ThreadPool.GetAvailableThreads(out int free, out _);
        return all - free;
    }
}
