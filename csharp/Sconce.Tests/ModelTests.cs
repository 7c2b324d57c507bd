using System.Collections.Concurrent;
using System.Diagnostics;
using System.Reflection;

namespace Sconce.Tests;

internal static class ModelTests
{
    public static void EveryOptionIsOneThatTheLibraryTakes()
    {
        bool allowsQuotes = Environment.OSVersion.Platform != PlatformID.Win32NT;
        string recipe = Lab.NewPath(allowsQuotes ? "; \"odd\".json" : "; odd.json");
        File.WriteAllText(recipe, """{"format": 1, "task": "raw", "input": {"color": "rgb", "fit": "none"}}""");
        using Model model = Lab.Open("means", options =>
        {
            options.Precision = ModelPrecision.Fp32;
            options.Worker = Lab.Isolated ? "第二" : null;
            options.RecipePath = recipe;
            options.SelfCheck = options.Graphs = options.Deterministic = options.Regions = false;
            options.Mask = options.Rewrites = options.Autotune = false;
            options.BatchDelay = TimeSpan.FromTicks(2500);
            options.KeepWarm = TimeSpan.Zero;
            options.Lanes = 2;
            options.Batch = 3;
            options.QueueLength = 4;
            options.Backlog = 8;
            options.WhenFull = QueueFullMode.DropOldest;
            options.MemoryLimit = 123_000_000;
            options.PinnedLimit = 45_000_000;
            options.Priority = ModelPriority.Low;
            options.Watchdog = Timeout.InfiniteTimeSpan;
            options.OpenTimeout = TimeSpan.FromSeconds(100.5);
        });
        ModelDescription found = model.Description;
        Check.Equal("Raw cpu 2 1", $"{found.Task} {found.Device} {found.Lanes} {found.Threads}");
        Check.Equal(Lab.Isolated, found.IsIsolated);
        Check.Mentions(recipe, found.RecipeOrigin);
        Check.Mentions("\"low\"", found.Json);
        Check.Equal(123_000_000, model.GetStatistics().PoolLimit);

        SconceException missing = Check.Throws<InvalidOptionException>(
            () => Lab.Open("means", options => options.OperatorLibraries.Add(Lab.PathOf("no-operators.so"))));
        Check.Mentions("no-operators.so", missing.Message);
    }

    public static void AnOnnxFileGivesWhatItsTorchScriptTwinGives()
    {
        if (!File.Exists(Lab.PathOf("demo.onnx"))) return; // this build has no ONNX Runtime
        using Model script = Lab.Open("demo"), onnx = Model.Open(Lab.PathOf("demo.onnx"), Lab.Options());
        byte[] part = File.ReadAllBytes(Lab.PathOf("demo.png"));
        Result expected = script.RunEncoded(part), found = onnx.RunEncoded(part);
        Check.Equal("OnnxRuntime Fp32", $"{found.Engine} {found.Precision}");
        Check.That(expected.Regions.Count > 0, "the part has a defect");
        Check.Same(expected.Regions.Select(region => region.Label), found.Regions.Select(region => region.Label));
    }

    public static void APipelineOfSeveralPrecisionsNamesTheOneThatRoundsMost() =>
        Check.Same(
            [ModelPrecision.Fp32, ModelPrecision.Tf32, ModelPrecision.Fp16],
            ((string[])["fp32", "fp32+tf32", "tf32+fp16"]).Select(Precisions.Parse));

    public static void AModelOpensFromMemoryOrInTheBackground()
    {
        using Model first = Model.Open(File.ReadAllBytes(Lab.PathOf("levels.pt")), Lab.Options());
        using Model second = Check.Gives(Model.OpenAsync(Lab.PathOf("levels.pt"), Lab.Options()));
        Patch patch = Patch.Numbered(2);
        patch.Verify(first.Run(patch.Frame()));
        patch.Verify(second.Run(patch.Frame()));
        Check.Same([1, 4, 48, 64], second.Description.Outputs.Single().Shape!);
        Check.Fails<TaskCanceledException>(
            Model.OpenAsync(Lab.PathOf("levels.pt"), Lab.Options(), new CancellationToken(true)));
    }

    public static void AModelRunsInAWorkerUnlessItIsAskedNotTo()
    {
        using Model model = Lab.Open("counting", options => options.Isolation = null);
        bool optedOut = Environment.GetEnvironmentVariable("SCONCE_ISOLATE") == "off";
        Check.Equal(!optedOut, model.Description.IsIsolated);
        Check.That(model.Description.KeepsState && !model.Description.DecodesGray, "it is described");
    }

    public static void InspectDescribesAFileThatDoesNotOpen()
    {
        Check.Equal(ModelTask.Segment, Model.Inspect(Lab.PathOf("levels.pt"), Lab.Options()).Task);
        ModelDescription picture = Model.Inspect(Lab.PathOf("图案.png"), Lab.Options());
        Check.Equal(SconceStatus.Model, picture.ProblemStatus);
        Check.Mentions("图案.png", picture.Problem);
    }

    public static void ASwapLosesNoFrameThoughTheTaskChanges()
    {
        using Model model = Lab.Open("means");
        var swaps = new ConcurrentQueue<string>();
        model.Swapped += (_, change) => swaps.Enqueue($"{change.Previous.Task} to {change.Current.Task}");
        Task swapping = Task.Run(async () =>
        {
            await model.SwapAsync(Lab.PathOf("levels.pt"));
            model.Swap(File.ReadAllBytes(Lab.PathOf("inverse.pt")), new ModelOptions { Lanes = 2 });
        });

        var result = new Result();
        for (bool last = false; !last;)
        {
            last = swapping.IsCompleted;
            model.RunInto(Lab.Grey(85), result);
            if (result.Task == ModelTask.Segment) Check.Equal("dim", result.Regions.Single().Label);
            else Check.Near(result.ModelName.Contains("means") ? 1 / 3.0 : 2 / 3.0, result.Classes[0].Score);
        }

        swapping.GetAwaiter().GetResult();
        Check.Near(2 / 3.0, result.Classes[0].Score);
        Check.Same(["Classify to Segment", "Segment to Classify"], swaps);
        Check.Equal(2, model.Description.Lanes);
        Check.Equal(2, model.GetHealth().Swaps);
    }

    public static void AFailedSwapLeavesTheOldModelServing()
    {
        using Model model = Lab.Open("means");
        bool raised = false;
        model.Swapped += (_, _) => raised = true;
        Check.Fails<InvalidModelException>(model.SwapAsync(Lab.PathOf("图案.png")));
        Check.That(!raised, "no event was raised");
        Check.Near(0.2, model.Run(Lab.Grey(51)).Classes[0].Score);
    }

    public static void TheSelfCheckSeesADrift()
    {
        using var gate = new Gate();
        using Model plain = Lab.Open("means"), drifting = Lab.Open("drifting");
        Check.Throws<NotComputedException>(plain.SelfCheck);
        drifting.SelfCheck();
        gate.Close();
        Check.Throws<SelfCheckException>(drifting.SelfCheck);
    }

    public static void HealthCountsFramesAndTrimReturnsMemory()
    {
        using Model model = Lab.Open("fussy");
        for (int level = 1; level <= 3; level++) model.Run(Lab.Grey(level));
        Check.Throws<InferenceException>(() => model.Run(Lab.Grey(255)));
        ModelHealth health = model.GetHealth();
        Check.Equal("Serving 4 3 1 0",
            $"{health.State} {health.Submitted} {health.Completed} {health.Failed} {health.InFlight}");
        Check.Equal(Lab.Isolated, health.WorkerProcessId is not null);
        Check.That(
            TimeSpan.Zero < health.LatencyP50 && health.LatencyP50 <= health.LatencyMax, "the latencies are in order");

        model.Lend(20_000_000).Dispose();
        Check.That(model.GetStatistics().PinnedBytes >= 20_000_000, "the buffer is kept to be lent again");
        model.Trim();
        Check.That(model.GetStatistics().PinnedBytes < 20_000_000, "it was returned");
    }

    [NeedsWorker]
    public static void AKilledWorkerIsAnExceptionAndTheNextFrameWorks()
    {
        using Model model = Lab.Open("gate");
        using var gate = new Gate();
        using LentBuffer lent = model.Lend(64);
        lent.Write(Lab.Grey(51).ToArray());
        gate.Close();
        Task blocking = Task.Run(() => model.Run(Lab.Grey(1)));
        gate.AwaitCalls(1);
        Task queued = model.RunAsync(Lab.Grey(2));
        using (var worker = Process.GetProcessById(model.GetHealth().WorkerProcessId!.Value)) worker.Kill();

        Check.Equal(SconceStatus.WorkerKilled, Check.Fails<WorkerLostException>(blocking).Status);
        Check.Equal(2, Check.Fails<WorkerLostException>(queued).Tag);
        gate.Open();
        Check.Near(0.2, model.Run(CameraFrame.FromBuffer(lent, 8, 8, FrameFormat.Mono8)).Classes[0].Score);
        ModelHealth health = model.GetHealth();
        Check.Equal("Serving 1 WorkerKilled", $"{health.State} {health.Restarts} {health.LastFault}");
    }

    public static void TheLibraryIsOfThisAssemblysVersion()
    {
        Model.Inspect(Lab.PathOf("means.pt"), Lab.Options());
        BuildInfo build = SconceLibrary.GetBuildInfo();
        Check.Equal(null, build.EngineProblem);
        Check.Mentions("2.", build.LibTorchVersion);
        Check.Equal(typeof(Model).Assembly.GetCustomAttribute<AssemblyFileVersionAttribute>()!.Version, build.Version);
        Check.Equal(build.Version, SconceLibrary.Version.ToString());
        Check.Equal(1, SconceLibrary.AbiVersion.Major);
        Check.Equal(8, typeof(Model).Assembly.GetName().GetPublicKeyToken()!.Length);
    }
}
