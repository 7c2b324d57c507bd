using System;
using System.Collections.Concurrent;
using System.Runtime.InteropServices;
using System.Threading;

namespace Sconce.Interop;

/// <summary>Sconce's handles close in any order, so none of these keeps another alive.</summary>
internal abstract class SconceHandle() : SafeHandle(IntPtr.Zero, ownsHandle: true)
{
    private static volatile bool s_domainIsUnloading;

    private int _released;
    private long _pressure;

#pragma warning disable CA1810 // It has an effect beyond the fields.
    static SconceHandle() => Shutdown.BeforeDomainUnloads(() => s_domainIsUnloading = true);
#pragma warning restore CA1810

    public override bool IsInvalid => handle == IntPtr.Zero;

    /// <summary>Keeps what the handle points to until <see cref="SafeHandle.DangerousRelease"/>.</summary>
    public IntPtr Hold()
    {
        bool held = false;
        DangerousAddRef(ref held);
        return handle;
    }

    /// <summary>Tells the garbage collector, once, how much native memory the handle keeps.</summary>
    public void AddMemoryPressure(long bytes)
    {
        bytes = Math.Min(bytes, Environment.Is64BitProcess ? long.MaxValue : int.MaxValue);
        GC.AddMemoryPressure(bytes);
        _pressure = bytes;
    }

    protected override bool ReleaseHandle()
    {
        // .NET Framework and Mono also finalize what is in use at exit, and a model would wait for its frames.
        // They report a domain's unload as a shutdown too, but then the process goes on.
        if (s_domainIsUnloading || !Environment.HasShutdownStarted) ReleaseOnce();
        return true;
    }

    protected void ReleaseOnce()
    {
        if (Interlocked.Exchange(ref _released, 1) != 0) return;
        Release();
        if (_pressure > 0) GC.RemoveMemoryPressure(_pressure);
    }

    protected virtual void Release() => Imports.sconce_release(handle);
}

#pragma warning disable CA1812 // The marshaller creates them.

internal sealed class ModelHandle : SconceHandle
{
    /// <summary>Weak, so that the finalizer still finds a model that was abandoned.</summary>
    private static readonly ConcurrentDictionary<IntPtr, WeakReference<ModelHandle>> Open = new();

    // The finalizers come too late: a domain cannot unload while one of its threads waits for a frame.
#pragma warning disable CA1810 // It has an effect beyond the fields.
    static ModelHandle() => Shutdown.BeforeDomainUnloads(() =>
    {
        foreach (WeakReference<ModelHandle> open in Open.Values)
        {
            if (open.TryGetTarget(out ModelHandle? model)) model.ReleaseUnderCalls();
        }
    });
#pragma warning restore CA1810

    public void ReleaseWithDomain() => Open[handle] = new(this, trackResurrection: true);

    /// <summary>
    /// Dispose alone would put the release off until the last call has returned, and it is the release that ends the
    /// calls that wait. Sconce checks every handle, so one that comes late is an error and no crash.
    /// </summary>
    public void ReleaseUnderCalls()
    {
        ReleaseOnce();
        Dispose();
    }

    protected override void Release()
    {
        Open.TryRemove(handle, out _);
        base.Release();
    }
}

internal sealed class BufferHandle : SconceHandle;

internal sealed class ImageHandle : SconceHandle;

internal sealed class WebHandle : SconceHandle;

#pragma warning restore CA1812

internal sealed class ResultHandle : SconceHandle
{
    public void Adopt(IntPtr result) => SetHandle(result);
}
