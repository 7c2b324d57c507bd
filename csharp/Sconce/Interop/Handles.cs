using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Sconce.Interop;

/// <summary>Sconce's handles close in any order, so none of these keeps another alive.</summary>
internal abstract class SconceHandle() : SafeHandle(IntPtr.Zero, ownsHandle: true)
{
    private int _released;

    public override bool IsInvalid => handle == IntPtr.Zero;

    /// <summary>Keeps what the handle points to until <see cref="SafeHandle.DangerousRelease"/>.</summary>
    public IntPtr Hold()
    {
        bool held = false;
        DangerousAddRef(ref held);
        return handle;
    }

    protected override bool ReleaseHandle()
    {
        // .NET Framework and Mono also finalize what is in use at exit, and a model would wait for its frames.
        if (!Environment.HasShutdownStarted) ReleaseOnce();
        return true;
    }

    protected void ReleaseOnce()
    {
        if (Interlocked.Exchange(ref _released, 1) == 0) Imports.sconce_release(handle);
    }
}

#pragma warning disable CA1812 // The marshaller creates them.

internal sealed class ModelHandle : SconceHandle
{
    /// <summary>
    /// Dispose alone would put the release off until the last call has returned, and it is the release that ends the
    /// calls that wait. Sconce checks every handle, so one that comes late is an error and no crash.
    /// </summary>
    public void ReleaseUnderCalls()
    {
        ReleaseOnce();
        Dispose();
    }
}

internal sealed class BufferHandle : SconceHandle;

internal sealed class WebHandle : SconceHandle;

#pragma warning restore CA1812

internal sealed class ResultHandle : SconceHandle
{
    public void Adopt(IntPtr result) => SetHandle(result);
}
