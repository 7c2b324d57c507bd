using System;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Threading;

namespace Sconce.Interop;

/// <summary>Keeps Sconce's threads from calling managed code that is gone, and from holding up the exit.</summary>
internal static class Shutdown
{
    [ThreadStatic]
    private static bool t_excused;

    private static bool HasDomains => typeof(object).Assembly.GetName().Name == "mscorlib";

    /// <summary>
    /// Every callback starts with this. At exit Mono waits for each thread that has ever run managed code, and Sconce's
    /// never end. It skips those with a flag for which it has no API. Other runtimes lack these fields.
    /// </summary>
    public static void DoNotWaitForThisThread()
    {
        const BindingFlags Hidden = BindingFlags.Instance | BindingFlags.NonPublic;
        const int DontManage = 1;
        if (t_excused) return;
        t_excused = true;
        object? thread = typeof(Thread).GetField("internal_thread", Hidden)?.GetValue(Thread.CurrentThread);
        FieldInfo? field = thread?.GetType().GetField("flags", Hidden);
        if (field?.GetValue(thread) is IntPtr flags) field.SetValue(thread, new IntPtr(flags.ToInt64() | DontManage));
    }

    /// <summary>
    /// .NET Framework and Mono take a domain's code away while native threads still run. Later runtimes do not, and
    /// there a host's own exit handler may still be waiting for frames.
    /// </summary>
    public static void BeforeCodeIsGone(Action stopCallbacks)
    {
        if (HasDomains) AppDomain.CurrentDomain.ProcessExit += (_, _) => stopCallbacks();
        BeforeDomainUnloads(stopCallbacks);
    }

    public static void BeforeDomainUnloads(Action action)
    {
        if (HasDomains) AppDomain.CurrentDomain.DomainUnload += (_, _) => action();
    }

    /// <summary>A static field is no root in a collectible load context, but a handle is.</summary>
    public static T KeepForever<T>(T callback)
        where T : Delegate
    {
        GCHandle.Alloc(callback);
        return callback;
    }
}
