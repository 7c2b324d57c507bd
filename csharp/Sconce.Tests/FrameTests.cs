using System.Runtime.InteropServices;
using static Sconce.Tests.Echo;

namespace Sconce.Tests;

internal static class FrameTests
{
    private static readonly int[] Mono = [0], Bgr = [2, 1, 0];

    public static void AnArrayMayBePaddedOffsetOrBottomUp()
    {
        using Model model = Lab.Open("echo");
        foreach (int stride in (int[])[0, 39, 44, -39, -44])
        {
            Shows(Level, model.Run(
                CameraFrame.FromArray(Rows(Bgr, stride, 5), Width, Height, FrameFormat.Bgr8, stride, 5)));
            Shows(GreyLevel, model.Run(
                CameraFrame.FromArray(Rows(Mono, stride), Width, Height, FrameFormat.Mono8, stride)));
        }
    }

    public static void DeepPixelsAreScaledByTheirBits()
    {
        using Model model = Lab.Open("echo");
        ushort[] pixels = [9, 9, 0, 1000, 4095, 9, 7, 2048, 3000, 9];
        double Share(int x, int y, int channel) => pixels[2 + 4 * y + x] / 4095.0;
        CameraFrame As(FrameFormat format) => CameraFrame.FromArray(pixels, 3, 2, format, stride: 8, offset: 2);
        Shows(Share, model.Run(As(FrameFormat.Mono12)), 3, 2);
        Shows(Share, model.Run(As(FrameFormat.Mono16).WithSignificantBits(12)), 3, 2);
        Check.Throws<InvalidFrameException>(() => model.Run(As(FrameFormat.Mono16)));
        Result dark = model.Run(As(FrameFormat.Mono16).WithSignificantBits(16));
        Shows((x, y, c) => Share(x, y, c) * 4095 / 65535, dark, 3, 2);
    }

    /// <summary>The native check is the reference: it takes the right size, and none that is shorter.</summary>
    public static void EveryFormatsBytesAreCountedAsTheLibraryCountsThem()
    {
        using Model model = Lab.Open("window");
        foreach (FrameFormat format in typeof(FrameFormat).GetEnumValues())
        {
            foreach (int stride in (int[])[0, 160, -160])
            {
                byte[] exact = CameraFrame.FromArray(new byte[4000], 12, 6, format, stride).ToArray();
                model.Run(CameraFrame.FromArray(exact, 12, 6, format, stride));
                Check.Throws<InvalidFrameException>(
                    () => model.Run(CameraFrame.FromArray(exact, 12, 6, format, stride, offset: 1)));
            }
        }

        float[] heights = [9, 0, 25, 50, 100];
        CameraFrame map = CameraFrame.FromArray(heights, 2, 2, FrameFormat.Mono32f, offset: 1);
        Shows((x, y, channel) => heights[1 + 2 * y + x] / 100, model.Run(map), 2, 2);
    }

    public static void AGreyModelGetsTheGreyThatOpenCvReadsFromAColourFile()
    {
        string path = Lab.PathOf("speckled.jpg"), rewritten = Lab.NewPath(".jpg");
        byte[] expected = File.ReadAllBytes(Lab.PathOf("speckled.grey"));
        File.Copy(path, rewritten);
        CameraFrame early = CameraFrame.FromFile(path).WithTag(3), changed = CameraFrame.FromFile(rewritten);
        File.Copy(Lab.PathOf("turned.jpg"), rewritten, overwrite: true);
        using Model model = Lab.Open("energy");
        var keep = new RunOptions { KeepInput = true };
        void IsRight(Result result) =>
            Check.Same(expected, result.Input.ToArray<float>().Select(value => (byte)Math.Round(value * 255)));

        IsRight(model.Run(early, keep));
        Check.Equal(3, model.Run(early).Tag);
        Check.Mentions("has changed", Check.Throws<SconceFileException>(() => model.Run(changed)).Message);
        File.Copy(path, rewritten, overwrite: true);
        CameraFrame deleted = CameraFrame.FromFile(rewritten);
        File.Delete(rewritten);
        IsRight(Check.Gives(model.RunAsync(deleted, keep)));
        Check.Equal(FrameFormat.Bgr8, deleted.Format);
        Check.Same(expected, CameraFrame.FromFile(path, DecodeOptions.Gray).ToArray());
        double energy = Math.Sqrt(expected.Average(level => level * level)) / 255;
        Check.Near(energy, model.RunEncoded(File.ReadAllBytes(path)).Boxes[0].Score);
        Check.Near(energy, model.RunBatch([early])[0].Boxes[0].Score);
    }

    public static void PackedRowsFollowEachOtherInsideAByte()
    {
        using Model model = Lab.Open("echo");
        int[] levels = [0x321, 0x654];
        CameraFrame frame = CameraFrame.FromArray(new byte[] { 0x21, 0x43, 0x65 }, 1, 2, FrameFormat.Mono12p);
        Shows((x, y, channel) => levels[y] / 4095.0, model.Run(frame), 1, 2);
        Check.Same(new byte[] { 0x21, 0x43, 0x65 }, frame.ToArray());
    }

    public static void APointerNamesTheTopRowAndABufferItsLowestByte()
    {
        using Model model = Lab.Open("echo");
        foreach (int stride in (int[])[40, -40])
        {
            byte[] rows = Rows(Bgr, stride);
            IntPtr start = Marshal.AllocHGlobal(rows.Length);
            Marshal.Copy(rows, 0, start, rows.Length);
            IntPtr top = start + (stride < 0 ? 40 * (Height - 1) : 0);
            Shows(Level, model.Run(CameraFrame.FromPointer(top, Width, Height, FrameFormat.Bgr8, stride)));
            Shows(
                Level, model.Run(CameraFrame.FromBuffer(start, rows.Length, Width, Height, FrameFormat.Bgr8, stride)));
            Marshal.FreeHGlobal(start);
        }
    }

    public static void PlanesMayLieTogetherOrApart()
    {
        using Model model = Lab.Open("echo");
        const FrameFormat Planar = FrameFormat.Rgb8Planar;
        foreach (int stride in (int[])[0, 16, -16])
        {
            byte[] red = Rows([0], stride), green = Rows([1], stride), blue = Rows([2], stride);
            CameraFrame apart = CameraFrame.FromPlanes(red, green, blue, Width, Height, Planar, stride);
            Shows(Level, model.Run(apart));
            Shows(Level, model.Run(CameraFrame.FromArray(apart.ToArray(), Width, Height, Planar, stride)));

            using LentBuffer all = model.Lend(3 * red.Length);
            all.Write([.. blue, .. red, .. green]);
            IntPtr Top(int plane) => all.Address + plane * red.Length + (stride < 0 ? 16 * (Height - 1) : 0);
            Shows(Level, model.Run(CameraFrame.FromPlanes(Top(1), Top(2), Top(0), Width, Height, Planar, stride)));
        }
    }

    public static void ALentBufferOutlivesItsLenderAndServesAnotherModel()
    {
        LentBuffer buffer;
        using (Model lender = Lab.Open("means")) buffer = lender.Lend(1000);
        using Model model = Lab.Open("echo");
        buffer.Write(Rows(Bgr, 40), offset: 64);
        CameraFrame frame = CameraFrame.FromBuffer(buffer, Width, Height, FrameFormat.Bgr8, stride: 40, offset: 64);
        Shows(Level, model.Run(frame));
        Check.Throws<ArgumentException>(() => buffer.Write(new byte[2], offset: 999));
        buffer.Dispose();
        Check.Throws<ObjectDisposedException>(() => model.Run(frame));
    }

    public static void AFileIsDecodedFromItsPathOrItsBytes()
    {
        using Model model = Lab.Open("echo");
        string path = Lab.PathOf("图案.png");
        Shows(Level, model.Run(CameraFrame.FromFile(path)));
        Shows(Level, model.RunEncoded(File.ReadAllBytes(path)));
    }

    public static void OrientationIsAppliedUnlessItIsIgnored()
    {
        using Model model = Lab.Open("echo");
        string path = Lab.PathOf("turned.jpg");
        Check.Equal(Height, CameraFrame.FromFile(path).Width);
        Check.Equal(Width, CameraFrame.FromFile(path, DecodeOptions.IgnoreOrientation).Width);
        Check.Equal(Width, model.RunEncoded(File.ReadAllBytes(path), DecodeOptions.IgnoreOrientation).Width);
    }

    public static void OnlyTheRegionOfInterestIsRead()
    {
        using Model model = Lab.Open("echo");
        CameraFrame frame = CameraFrame.FromArray(Rows(Bgr, 0), Width, Height, FrameFormat.Bgr8);
        Result result = model.Run(frame.WithRegionOfInterest(new FrameRect(2, 1, 5, 3)));
        Shows((x, y, channel) => Level(x + 2, y + 1, channel) / 255.0, result, 5, 3);
        Check.Throws<InvalidFrameException>(() => model.Run(frame.WithRegionOfInterest(new FrameRect(9, 1, 5, 3))));
    }

    public static void AFrameThatCannotBeReadIsRefused()
    {
        using Model model = Lab.Open("echo");
        CameraFrame cut = CameraFrame.FromArray(new byte[63], 8, 8, FrameFormat.Mono8).WithTag(-5);
        Check.Equal(-5, Check.Throws<InvalidFrameException>(() => model.Run(cut)).Tag);
        Check.Fails<InvalidFrameException>(model.RunAsync(cut));
        Check.Throws<InvalidFrameException>(() => cut.ToArray());
        Check.Throws<InvalidFrameException>(
            () => model.Run(CameraFrame.FromArray(new byte[64], 8, 8, FrameFormat.Mono8, 7)));
        Check.Throws<InvalidFrameException>(() => model.Run(CameraFrame.FromArray(new byte[64], 8, 8, (FrameFormat)7)));
        Check.Throws<InvalidFrameException>(
            () => model.Run(CameraFrame.FromArray(new byte[70], 8, 8, FrameFormat.Rgb8Planar)));
        Check.Throws<ArgumentException>(() => model.Run(default(CameraFrame)));
    }

    public static void AFrameThatCouldNotBeMadeThrowsWhereverItIsUsed()
    {
        using Model model = Lab.Open("echo");
        CameraFrame missing = CameraFrame.FromFile(Lab.PathOf("没有.png")).WithTag(4);
        foreach (Action use in (Action[])[
            () => missing.ThrowIfFaulted(),
            () => _ = missing.Width,
            () => missing.ToArray(),
            () => model.Run(missing),
            () => model.RunAsync(missing),
            () => model.RunNative(missing),
            () => model.RunBatch([Lab.Grey(1), missing])])
        {
            Check.Equal(4, Check.Throws<SconceFileException>(use).Tag);
        }

        Check.Mentions("没有.png", missing.ToString());
    }

#if NET
    public static void ASpanMayLieOnTheStack()
    {
        using Model model = Lab.Open("echo");
        Span<byte> pixels = stackalloc byte[44 * Height];
        Rows(Bgr, -44).CopyTo(pixels);
        SpanFrame frame = CameraFrame.FromSpan(pixels, Width, Height, FrameFormat.Bgr8, -44).WithTag(8);
        Shows(Level, model.Run(frame));
        Task<Result> later = model.RunAsync(frame);
        pixels.Clear();
        Shows(Level, Check.Gives(later));
        Check.Equal(8, later.Result.Tag);
        Check.Throws<InvalidFrameException>(() => model.Run(CameraFrame.FromSpan([], 8, 8, FrameFormat.Mono8)));
    }
#endif
}
