using System;
using Sconce.Interop;
#if NETFRAMEWORK
using System.Drawing;
using System.Drawing.Imaging;
using System.Runtime.InteropServices;
#endif

namespace Sconce;

/// <summary>A frame with its result and its verdict drawn on it, for the operator's screen.</summary>
public sealed class OverlayImage
{
    internal unsafe OverlayImage(in sconce_frame drawn)
    {
        Width = (int)drawn.width;
        Height = (int)drawn.height;
        Stride = drawn.planes_0.stride != 0 ? (int)drawn.planes_0.stride : 3 * Width;
        Pixels = Storage.Fill<byte>(null, (void*)drawn.planes_0.data, (long)drawn.planes_0.size);
    }

    /// <summary>The number of columns.</summary>
    public int Width { get; }

    /// <summary>The number of rows.</summary>
    public int Height { get; }

    /// <summary>Bytes from one row to the one below it.</summary>
    public int Stride { get; }

    /// <summary>Blue, green and red of each pixel, top row first. WPF calls this format <c>Bgr24</c>.</summary>
    public ArraySegment<byte> Pixels { get; }

#if NETFRAMEWORK
    /// <summary>Copies it into a new bitmap.</summary>
    public Bitmap ToBitmap()
    {
        var bitmap = new Bitmap(Width, Height, PixelFormat.Format24bppRgb);
        BitmapData bits =
            bitmap.LockBits(new Rectangle(default, bitmap.Size), ImageLockMode.WriteOnly, bitmap.PixelFormat);
        for (int y = 0; y < Height; y++)
            Marshal.Copy(Pixels.Array, y * Stride, bits.Scan0 + y * bits.Stride, 3 * Width);
        bitmap.UnlockBits(bits);
        return bitmap;
    }
#endif
}
