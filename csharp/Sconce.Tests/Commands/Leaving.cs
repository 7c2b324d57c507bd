namespace Sconce.Tests;

/// <summary>A host that ends with handles open, a log handler attached, and frames that run, queue and wait.</summary>
internal static class Leaving
{
    public static int WithWorkInFlight()
    {
        SconceLog.Level = SconceLogLevel.Debug;
        SconceLog.Logged += (_, _) => Thread.Sleep(1);
        Model model = Lab.Open("levels", options => options.Backlog = 2000);
        _ = model.Lend(4096);
        _ = model.RunNative(Patch.Numbered(0).Frame());
        Task[] frames = [.. Enumerable.Range(1, 2000).Select(number => model.RunAsync(Patch.Numbered(number).Frame()))];

        var gate = new Gate();
        Model held = Lab.Open("gate");
        gate.Close();
        Task[] stuck = [.. Enumerable.Range(0, 40).Select(_ => held.RunAsync(Lab.Grey(1)))];
        gate.AwaitCalls(1);
        Console.WriteLine($"leaving {stuck.Count(frame => !frame.IsCompleted)} frames");
        GC.KeepAlive(frames);
        return 0;
    }
}
