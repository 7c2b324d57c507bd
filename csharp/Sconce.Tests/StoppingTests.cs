namespace Sconce.Tests;

internal static class StoppingTests
{
    public static void DisposeAsyncLetsEveryFrameFinishAndTakesNoMore()
    {
        using Model model = Lab.Open("gate", options => options.QueueLength = 2);
        using var gate = new Gate();
        gate.Close();
        Task<Result>[] frames = [.. Enumerable.Range(1, 6).Select(level => model.RunAsync(Lab.Grey(level)))];
        gate.AwaitCalls(1);
        Task<bool> stopping = model.DisposeAsync(Timeout.InfiniteTimeSpan);
        Check.Fails<ObjectDisposedException>(model.RunAsync(Lab.Grey(7)));
        Check.That(!stopping.IsCompleted, "it waits for the frames");
        gate.Open();
        Check.That(Check.Gives(stopping), "all frames ended in time");
        Check.That(frames.All(frame => frame.IsCompleted), "their tasks are complete");
        Check.Same([1L, 2, 3, 4, 5, 6], frames.Select(frame => frame.Result.Tag));
    }

    public static void FramesThatOutlastADrainReportTheirTags()
    {
        using Model model = Lab.Open("gate");
        using var gate = new Gate();
        gate.Close();
        Task<Result>[] frames = [.. Enumerable.Range(1, 3).Select(level => model.RunAsync(Lab.Grey(level)))];
        gate.AwaitCalls(1);
        Check.That(!Check.Gives(model.DrainAsync(TimeSpan.FromMilliseconds(20))), "the drain ran out of time");
        Check.Same([1L, 2, 3], frames.Select(frame => Check.Fails<FrameCancelledException>(frame).Tag));
        gate.Open();
        Check.Near(0.2, model.Run(Lab.Grey(51)).Classes[0].Score);
    }
}
