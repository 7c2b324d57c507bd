using System;
using System.Diagnostics;
using System.Threading;
using Sconce.Interop;

namespace Sconce;

/// <summary>
/// The log of all models in the process, and of their workers. Nothing is logged until it is asked for.
/// </summary>
public static unsafe class SconceLog
{
    private static readonly object Gate = new();
    private static readonly LogDelivery Delivery = new();
    private static readonly Imports.sconce_log_callback Callback =
        Shutdown.KeepForever<Imports.sconce_log_callback>(OnLine);

    private static EventHandler<SconceLogEventArgs>? s_handlers;
    private static SconceLogLevel s_level = SconceLogLevel.Info;
    private static bool s_stopped;

#pragma warning disable CA1810 // It has an effect beyond the fields.
    static SconceLog() => Shutdown.BeforeCodeIsGone(Stop);
#pragma warning restore CA1810

    /// <summary>Raised for each line of <see cref="Level"/> and above, in order, on the thread pool.</summary>
    /// <remarks>
    /// A handler may call Sconce. One that throws costs only its own line. A slow one holds up no frame: beyond 10,000
    /// lines behind, lines are dropped, and a warning says how many.
    /// </remarks>
    public static event EventHandler<SconceLogEventArgs>? Logged
    {
        add
        {
            lock (Gate) Connect(s_handlers + value, s_level);
        }

        remove
        {
            lock (Gate) Connect(s_handlers - value, s_level);
        }
    }

    /// <summary>
    /// The lowest level for which <see cref="Logged"/> is raised. By default <see cref="SconceLogLevel.Info"/>.
    /// </summary>
    public static SconceLogLevel Level
    {
        get => s_level;
        set
        {
            Require.InRange((int)value, (int)SconceLogLevel.Debug, (int)SconceLogLevel.Error, nameof(value));
            lock (Gate) Connect(s_handlers, value);
        }
    }

    /// <summary>
    /// Waits until the handlers have had every line so far, as before the program ends. Not from a handler.
    /// </summary>
    /// <param name="timeout">The longest wait, or <see cref="Timeout.InfiniteTimeSpan"/>.</param>
    /// <returns>Whether they have.</returns>
    public static bool Flush(TimeSpan timeout)
    {
        // Setting the callback returns only when the native library has passed on what it had.
        lock (Gate) Connect(s_handlers, s_level);
        return Delivery.Wait(timeout);
    }

    /// <summary>
    /// Has the native library append to a file, in place of any earlier one. Handlers are not affected.
    /// </summary>
    /// <param name="path">The file.</param>
    /// <param name="level">The lowest level to write.</param>
    /// <param name="maxBytes">The size at which a new file is begun.</param>
    /// <param name="oldFiles">How many earlier files are kept.</param>
    public static void OpenFile(
        string path, SconceLogLevel level = SconceLogLevel.Info, long maxBytes = 10_000_000, int oldFiles = 5)
    {
        byte[] name = Utf8.Encode(path, nameof(path));
        Require.InRange(maxBytes, 0, long.MaxValue, nameof(maxBytes));
        Require.InRange(oldFiles, 0, int.MaxValue, nameof(oldFiles));
        FrontLibrary.Instance.LogToFile(name, level, maxBytes, oldFiles);
    }

    /// <summary>Flushes and closes the file, if there is one.</summary>
    public static void CloseFile() => FrontLibrary.Instance.LogToFile(null, default, 0, 0);

    /// <summary>For an exception that has no caller to go to. It never throws.</summary>
    internal static void Report(string what, Exception error)
    {
        try
        {
            string line = $"{what}: {error}";
            if (Debugger.IsLogging()) Debugger.Log(0, nameof(Sconce), line + "\n");
            if (s_handlers is not null) Delivery.Post(SconceLogLevel.Error, line);
        }
#pragma warning disable CA1031 // The exception's own ToString may throw, or the memory may have run out.
        catch (Exception)
#pragma warning restore CA1031
        {
            // Only the line is lost.
        }
    }

    private static void OnLine(IntPtr user, SconceLogLevel level, byte* text)
    {
        Shutdown.DoNotWaitForThisThread();
        Delivery.Post(level, Utf8.Decode(text));
    }

    private static void Connect(EventHandler<SconceLogEventArgs>? handlers, SconceLogLevel level)
    {
        if (s_stopped) return;
        if (handlers is not null || s_handlers is not null)
        {
            FrontLibrary library = FrontLibrary.Instance;
            Delivery.SendTo(handlers);
            library.LogTo(handlers is null ? null : Callback, level);
        }

        s_handlers = handlers;
        s_level = level;
    }

    private static void Stop()
    {
        lock (Gate)
        {
            Connect(null, s_level);
            s_stopped = true;
        }
    }
}
