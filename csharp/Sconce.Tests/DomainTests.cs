#if NETFRAMEWORK
using System.Diagnostics;

namespace Sconce.Tests;

/// <summary>The plugin makes no callback, since Mono cannot unload a domain that had one.</summary>
internal static class DomainTests
{
    private static readonly List<object> LeftOpen = [];

    [NeedsWorker]
    public static void UnloadingADomainEndsTheWorkerOfAModelLeftOpen()
    {
        AppDomain plugin = Lab.NewDomain();
        plugin.DoCallBack(() => LeaveOpen("plugin"));
        using var worker = Process.GetProcessById((int)plugin.GetData("worker"));
        Check.That(Directory.Exists($"/proc/{worker.Id}"), "the worker runs");
        AppDomain.Unload(plugin);
        Check.Eventually(() => !Directory.Exists($"/proc/{worker.Id}"), "the worker has ended");
    }

    public static void UnloadingDomainsLeavesNoModelResultOrBufferBehind()
    {
        using Model watcher = Lab.Open("means");
        long Resident() => watcher.GetHealth().ProcessBytes / 1_000_000;
        long before = 0;
        for (int round = 0; round < 5; round++)
        {
            AppDomain plugin = Lab.NewDomain();
            plugin.DoCallBack(() => LeaveOpen(null));
            AppDomain.Unload(plugin);
            if (round == 0) before = Resident();
        }

        Check.Eventually(() => Resident() < before + 100, "four domains did not leave their 64 MB each");
    }

    private static void LeaveOpen(string? worker)
    {
        Lab.EnterFromDomain();
        Model model = Lab.Open("levels", options => options.Worker = worker);
        LentBuffer buffer = model.Lend(64_000_000);
        byte[] ones = [.. Enumerable.Repeat((byte)1, 1_000_000)];
        for (long offset = 0; offset < buffer.Size; offset += ones.Length) buffer.Write(ones, offset);
        LeftOpen.AddRange([model, buffer, model.RunNative(Lab.Grey(85))]);
        AppDomain.CurrentDomain.SetData("worker", model.GetHealth().WorkerProcessId);
    }
}
#endif
