using System;
using System.Collections.Generic;
using System.Drawing;
using System.Drawing.Imaging;
using System.Linq;
using System.Runtime.InteropServices;
using Sconce;

namespace Station;

/// <summary>Draws a frame with its mask tinted, and a box around each defect.</summary>
internal static class Overlay
{
    private static readonly Color[] Colours = [Color.OrangeRed, Color.DeepSkyBlue, Color.Gold, Color.Violet];

    public static Bitmap Draw(CameraFrame frame, ClassMask mask, IEnumerable<MaskRegion> defects)
    {
        Bitmap bitmap = Tint(frame, mask);
        using var graphics = Graphics.FromImage(bitmap);
        float unit = Math.Max(1, frame.Width / 512f);
        using var font = new Font(FontFamily.GenericSansSerif, 12 * unit, FontStyle.Bold, GraphicsUnit.Pixel);
        foreach (MaskRegion defect in defects)
        {
            using var pen = new Pen(ColourOf(defect.Id), unit);
            using var brush = new SolidBrush(pen.Color);
            var box = Rectangle.Inflate(new Rectangle(defect.X, defect.Y, defect.Width, defect.Height), 3, 3);
            SizeF size = graphics.MeasureString(defect.Label, font);
            var label = new PointF(box.X, Math.Max(0, box.Y - size.Height));
            graphics.DrawRectangle(pen, box);
            graphics.FillRectangle(brush, new RectangleF(label, size));
            graphics.DrawString(defect.Label, font, Brushes.Black, label);
        }

        return bitmap;
    }

    private static Color ColourOf(int id) => Colours[(id + Colours.Length - 1) % Colours.Length];

    /// <summary>Floats have no fixed range, so the lowest is shown as black and the highest as white.</summary>
    private static CameraFrame ToBytes(CameraFrame frame)
    {
        byte[] bytes = frame.ToArray();
        float[] values = new float[bytes.Length / sizeof(float)];
        Buffer.BlockCopy(bytes, 0, values, 0, bytes.Length);
        double low = values.Min(), range = Math.Max(values.Max() - low, double.Epsilon);
        byte[] levels = Array.ConvertAll(values, value => (byte)((value - low) / range * 255));
        FrameFormat format = frame.Format == FrameFormat.Mono32f ? FrameFormat.Mono8 : FrameFormat.Rgb8;
        return CameraFrame.FromArray(levels, frame.Width, frame.Height, format, frame.Stride / sizeof(float));
    }

    /// <summary>For the formats that files decode to. Of a 16-bit sample it shows the high byte.</summary>
    private static Bitmap Tint(CameraFrame frame, ClassMask mask)
    {
        if (frame.Format is FrameFormat.Mono32f or FrameFormat.Rgb32f) frame = ToBytes(frame);
        int sample = frame.Format is FrameFormat.Mono16 or FrameFormat.Bgr16 ? 2 : 1;
        int channels = frame.Format is FrameFormat.Bgr8 or FrameFormat.Bgr16 or FrameFormat.Rgb8 ? 3 : 1;
        int stride = frame.Stride != 0 ? frame.Stride : frame.Width * channels * sample;
        byte[] pixels = frame.ToArray(), row = new byte[frame.Width * 3];
        var bitmap = new Bitmap(frame.Width, frame.Height, PixelFormat.Format24bppRgb);
        BitmapData bits =
            bitmap.LockBits(new Rectangle(default, bitmap.Size), ImageLockMode.WriteOnly, bitmap.PixelFormat);
        for (int y = 0; y < frame.Height; y++)
        {
            for (int x = 0; x < frame.Width; x++)
            {
                int id = mask[x, y];
                for (int channel = 0; channel < 3; channel++)
                {
                    int place = frame.Format == FrameFormat.Rgb8 ? 2 - channel : channel % channels;
                    int level = pixels[y * stride + (x * channels + place + 1) * sample - 1];
                    if (id != 0) level = (level + (byte)(ColourOf(id).ToArgb() >> 8 * channel)) / 2;
                    row[3 * x + channel] = (byte)level;
                }
            }

            Marshal.Copy(row, 0, bits.Scan0 + y * bits.Stride, row.Length);
        }

        bitmap.UnlockBits(bits);
        return bitmap;
    }
}
