namespace Sconce.Tests;

/// <summary>The folder of models that tests/csharp/networks.py wrote, and the mode in which they run.</summary>
internal static class Lab
{
    private static string s_folder = "";

    public static bool Isolated { get; private set; }

    public static void Enter(string folder, bool isolated)
    {
        s_folder = folder;
        Isolated = isolated;
    }

#if NETFRAMEWORK
    /// <summary>Code that runs there starts with <see cref="EnterFromDomain"/>.</summary>
    public static AppDomain NewDomain()
    {
        AppDomain plugin = AppDomain.CreateDomain("plugin");
        plugin.SetData("folder", s_folder);
        plugin.SetData("isolated", Isolated);
        return plugin;
    }

    public static void EnterFromDomain() =>
        Enter((string)AppDomain.CurrentDomain.GetData("folder"), (bool)AppDomain.CurrentDomain.GetData("isolated"));
#endif

    public static string PathOf(string name) => Path.Combine(s_folder, name);

    /// <summary>A path at which there is nothing yet.</summary>
    public static string NewPath(string ending) => PathOf($"结果-{Guid.NewGuid():N}{ending}");

    public static ModelOptions Options() => new()
    {
        Device = ComputeDevice.Cpu,
        Threads = 1,
        Isolation = Isolated ? IsolationMode.On : IsolationMode.Off,
    };

    public static Model Open(string name, Action<ModelOptions>? change = null)
    {
        ModelOptions options = Options();
        change?.Invoke(options);
        return Model.Open(PathOf(name + ".pt"), options);
    }

    /// <summary>
    /// The classifiers give each class the score <paramref name="level"/> / 255 for it, and that is its tag.
    /// </summary>
    public static CameraFrame Grey(int level) =>
        CameraFrame.FromArray(Enumerable.Repeat((byte)level, 64).ToArray(), 8, 8, FrameFormat.Mono8).WithTag(level);

    public static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
    }
}
