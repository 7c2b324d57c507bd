using System;
using System.Runtime.InteropServices;
using Sconce.Interop;

namespace Sconce;

/// <summary>Bytes in an array, in a lent buffer or, without an owner, at an address.</summary>
/// <param name="owner">An array of primitives, a <see cref="LentBuffer"/>, null, or else the fault.</param>
/// <param name="start">Bytes from the owner's start, or the address.</param>
/// <param name="size">How many bytes may be read.</param>
internal readonly struct Plane(object? owner, long start, long size)
{
    public object? Owner => owner;

    public long Size => size;

    public Exception? Fault => owner as Exception;

    public static Plane Faulty(Exception fault) => new(fault, 0, 0);

    /// <summary>From the element <paramref name="offset"/> of an owner with <paramref name="length"/> on.</summary>
    public static Plane In(object? owner, long? length, int elementBytes, long offset, string name) =>
        length is not { } count ? Faulty(new ArgumentNullException(name))
        : Require.RangeFault(offset, 0, count, nameof(offset)) is { } fault ? Faulty(fault)
        : new(owner, offset * elementBytes, (count - offset) * elementBytes);

    public Plane Part(long offset, long length) => new(owner, start + offset, length);

    public PinnedPlane Pin() => new(owner, start);
}

/// <summary>Holds a plane at one address until it is disposed, which must happen once.</summary>
internal readonly unsafe struct PinnedPlane : IDisposable
{
    private readonly GCHandle _array;
    private readonly BufferHandle? _lent;

    public PinnedPlane(object? owner, long start)
    {
        if (owner is LentBuffer buffer)
        {
            start += (long)buffer.Hold(out _lent);
        }
        else if (owner is not null)
        {
            _array = GCHandle.Alloc(owner, GCHandleType.Pinned);
            start += (long)_array.AddrOfPinnedObject();
        }

        // By way of a pointer, because IntPtr(long) overflows above 2 GB in a 32-bit process.
        Address = (IntPtr)(void*)start;
    }

    public IntPtr Address { get; }

    public void Dispose()
    {
        if (_array.IsAllocated) _array.Free();
        _lent?.DangerousRelease();
    }
}
