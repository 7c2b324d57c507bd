using System;
using System.Drawing;
using System.Drawing.Imaging;
using System.Runtime.InteropServices;
using System.Threading;

namespace CameraCallback;

internal delegate void FrameCallback(
    IntPtr pixels, long bytes, int width, int height, int stride, int pfncCode, long frameNumber);

/// <summary>Stands in for an SDK. It shows pictures on its own thread, and wipes each afterwards.</summary>
internal static class SimulatedCamera
{
    private const int Bgr8 = 0x02180015;

    public static void Start(Bitmap[] pictures, TimeSpan period, FrameCallback onFrame, Action onStopped)
    {
        new Thread(() =>
        {
            for (int number = 0; number < pictures.Length; number++)
            {
                Show(pictures[number], number, onFrame);
                Thread.Sleep(period);
            }

            onStopped();
        }).Start();
    }

    private static void Show(Bitmap picture, long number, FrameCallback onFrame)
    {
        using var sensor = new Bitmap(picture.Width, picture.Height, PixelFormat.Format24bppRgb);
        var all = new Rectangle(Point.Empty, picture.Size);
        using (Graphics graphics = Graphics.FromImage(sensor)) graphics.DrawImage(picture, all);
        BitmapData buffer = sensor.LockBits(all, ImageLockMode.ReadWrite, PixelFormat.Format24bppRgb);
        int bytes = buffer.Stride * buffer.Height;
        onFrame(buffer.Scan0, bytes, buffer.Width, buffer.Height, buffer.Stride, Bgr8, number);
        Marshal.Copy(new byte[bytes], 0, buffer.Scan0, bytes);
        sensor.UnlockBits(buffer);
    }
}
