using System;
using System.Runtime.InteropServices;
using Sconce.Interop;

namespace Sconce;

/// <summary>
/// Pinned native memory that any model reads without a copy, in a worker too. Have the camera write into it.
/// </summary>
/// <remarks>
/// It outlives the model that lent it. Keep a reference for as long as anything uses <see cref="Address"/>, or the
/// garbage collector will release it.
/// </remarks>
public sealed class LentBuffer : IDisposable
{
    private readonly BufferHandle _handle;
    private readonly IntPtr _address;
    private volatile bool _disposed;

    internal LentBuffer(BufferHandle handle, IntPtr address, long size)
    {
        _handle = handle;
        _address = address;
        Size = size;
        handle.AddMemoryPressure(size);
    }

    /// <summary>The first byte.</summary>
    public IntPtr Address => _disposed ? throw new ObjectDisposedException(nameof(LentBuffer)) : _address;

    /// <summary>The number of bytes.</summary>
    public long Size { get; }

#if NET
    /// <summary>The whole buffer, until it is disposed.</summary>
    /// <exception cref="OverflowException">It is larger than a span can be.</exception>
    public unsafe Span<byte> AsSpan() => new((void*)Address, checked((int)Size));
#endif

    /// <summary>Copies a whole array into the buffer, from the buffer's byte <paramref name="offset"/> on.</summary>
    public void Write(byte[] source, long offset = 0)
    {
        Require.InRange(offset, 0, Size, nameof(offset));
        if (Require.NotNull(source, nameof(source)).Length > Size - offset)
        {
            throw new ArgumentException(
                FormattableString.Invariant($"{source.Length} bytes at {offset} do not fit in {Size}."),
                nameof(source));
        }

        using var target = new PinnedPlane(this, offset);
        Marshal.Copy(source, 0, target.Address, source.Length);
    }

    /// <summary>Gives the memory back. It is reused only once no frame that was started reads it.</summary>
    public void Dispose()
    {
        _disposed = true;
        _handle.Dispose();
    }

    internal IntPtr Hold(out BufferHandle held)
    {
        IntPtr address = Address;
        _handle.Hold();
        held = _handle;
        return address;
    }
}
