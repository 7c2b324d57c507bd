using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>A frame as C reads it, valid until it is disposed, which must happen once.</summary>
#pragma warning disable CA1001 // It is disposable.
internal readonly unsafe struct PinnedFrame : IDisposable
#pragma warning restore CA1001
{
    private readonly PinnedPlane _first, _second, _third, _camera;
    private readonly PinnedReference? _reference;

    public PinnedFrame(in CameraFrame frame, out sconce_frame native)
    {
        frame.RequirePixels();
        _first = frame.First.Pin();
        try
        {
            _second = frame.Second.Pin();
            _third = frame.Third.Pin();
            _camera = new PinnedPlane(frame.CameraText, 0);
            if (frame.Reference is { } reference) _reference = new PinnedReference(reference);
        }
        catch
        {
            Dispose();
            throw;
        }

        native = new sconce_frame
        {
            struct_size = (uint)sizeof(sconce_frame),
            pixel_format = (uint)frame.Format,
            width = (uint)frame.Width,
            height = (uint)frame.Height,
            planes_0 = new() { data = _first.Address, size = (ulong)frame.First.Size, stride = frame.Stride },
            planes_1 = new() { data = _second.Address, size = (ulong)frame.Second.Size, stride = frame.Stride },
            planes_2 = new() { data = _third.Address, size = (ulong)frame.Third.Size, stride = frame.Stride },
            roi = frame.RegionOfInterest.GetValueOrDefault().ToNative(),
            tag = (ulong)frame.Tag,
            significant_bits = frame.SignificantBits is { } bits ? (uint)bits : Imports.BitsUnknown,
            pixel_width_mm = frame.PixelSize?.WidthMm ?? 0,
            pixel_height_mm = frame.PixelSize?.HeightMm ?? 0,
            camera = (byte*)_camera.Address,
            reference = _reference is null ? null : _reference.Native,
        };
    }

    public void Dispose()
    {
        _first.Dispose();
        _second.Dispose();
        _third.Dispose();
        _camera.Dispose();
        _reference?.Dispose();
    }

    /// <summary>A frame that another points to, so that its struct too must stay at one address.</summary>
    private sealed class PinnedReference : IDisposable
    {
        private readonly PinnedFrame _pixels;
        private readonly PinnedPlane _struct;

        public PinnedReference(in CameraFrame frame)
        {
            byte[] room = new byte[sizeof(sconce_frame)];
            _pixels = new PinnedFrame(frame, out sconce_frame native);
            _struct = new PinnedPlane(room, 0);
            *Native = native;
        }

        public sconce_frame* Native => (sconce_frame*)_struct.Address;

        public void Dispose()
        {
            _pixels.Dispose();
            _struct.Dispose();
        }
    }
}
