using System.Runtime.InteropServices;
using System.Security.Cryptography;

namespace Sconce.Tests;

internal static class ResultTests
{
    /// <summary>Mono has it, but .NET Framework 4.6.2 does not declare it.</summary>
    private static readonly Func<long> AllocatedBytes = (Func<long>)Delegate.CreateDelegate(
        typeof(Func<long>), typeof(GC).GetMethod("GetAllocatedBytesForCurrentThread")!);

    public static void AResultOutlivesItsModelAndNamesIt()
    {
        Patch patch = Patch.Numbered(12);
        Result result;
        using (Model model = Lab.Open("levels")) result = model.Run(patch.Frame());
        Lab.Collect();
        patch.Verify(result);
        Check.Equal(ModelTask.Segment, result.Task);
        Check.Mentions("levels", result.ModelName);
        using var sha256 = SHA256.Create();
        using FileStream file = File.OpenRead(Lab.PathOf("levels.pt"));
        Check.Equal(
            BitConverter.ToString(sha256.ComputeHash(file)).Replace("-", "").ToLowerInvariant(), result.ModelSha256);
        Check.That(TimeSpan.Zero < result.Times.Network && result.Times.Network < result.Times.Total,
            "the times are in order");
    }

    public static void AReusedResultAllocatesNothing()
    {
        foreach (string name in (string[])["levels", "means", "corner", "glow", "echo"])
        {
            using Model model = Lab.Open(name);
            if (name == "levels") model.SetRules("""{"fail_if": [{"area": {"above": 3000}}]}""");
            using LentBuffer lent = model.Lend(Patch.Width * Patch.Height);
            lent.Write(Patch.Numbered(5).Pixels());
            CameraFrame[] frames = [
                CameraFrame.FromBuffer(lent, Patch.Width, Patch.Height, FrameFormat.Mono8),
                .. Enumerable.Range(0, 20).Select(number => Patch.Numbered(number).Frame())];
            var result = new Result();
            var timed = new RunOptions { Deadline = TimeSpan.FromMinutes(1) };
            var shaped = new RunOptions { Include = ResultParts.Shapes | ResultParts.StageMasks };
            var withShapes = new Result();
            long Round()
            {
                long before = AllocatedBytes();
                foreach (CameraFrame frame in frames)
                {
                    model.RunInto(frame, result);
                    model.RunInto(frame, result, timed);
                    model.RunInto(frame, withShapes, shaped);
                    if (!result.Has(ResultParts.Regions)) continue;
                    foreach (MaskRegion region in result.Regions) GC.KeepAlive(region.Label);
                }

                return AllocatedBytes() - before;
            }

            Check.That(Round() > 0, "the first frames allocate, and that is seen");
            Check.Equal($"{name}: 0 bytes", $"{name}: {Round() + Round()} bytes");
        }
    }

    public static void AReusedResultKeepsNothingOfTheLastFrame()
    {
        using Model levels = Lab.Open("levels"), means = Lab.Open("means");
        var result = new Result();
        levels.RunInto(Patch.Numbered(3).Frame(), result);
        levels.RunInto(Lab.Grey(0), result);
        Check.Equal(0, result.Regions.Count);
        Check.Same(new byte[64], result.Mask.Bytes);

        means.RunInto(Lab.Grey(51), result);
        Check.Equal(ResultParts.Classes, result.Parts);
        CameraFrame cut = CameraFrame.FromArray(new byte[1], 8, 8, FrameFormat.Mono8);
        Check.Throws<InvalidFrameException>(() => means.RunInto(cut, result));
        Check.Mentions("last run failed", Check.Throws<NotComputedException>(() => _ = result.Classes).Message);
    }

    public static void WhatWasNotComputedIsAnErrorAndNoEmptyList()
    {
        using Model model = Lab.Open("levels", options => options.Regions = false);
        Result result = model.Run(Patch.Numbered(1).Frame());
        Check.Equal(ResultParts.Mask, result.Parts);
        Check.Throws<NotComputedException>(() => _ = result.Regions);
        Check.Throws<NotComputedException>(() => _ = result.Boxes);
        Check.Throws<NotComputedException>(() => _ = result.AnomalyScore);
    }

    public static void ASkippedPartIsSkippedForThatFrameAlone()
    {
        using Model model = Lab.Open("levels");
        Patch patch = Patch.Numbered(1);
        Result result = model.Run(patch.Frame(), new RunOptions { Skip = ResultParts.Mask });
        Check.Equal(1, result.Regions.Count);
        Check.Mentions("skipped", Check.Throws<NotComputedException>(() => _ = result.Mask).Message);
        patch.Verify(model.Run(patch.Frame()));
    }

    public static void TheInputAndTheOperatorsComeWhenAskedFor()
    {
        using Model model = Lab.Open("levels");
        Patch patch = Patch.Numbered(7);
        Check.Throws<NotComputedException>(() => _ = model.Run(patch.Frame()).Input);
        Result result = model.Run(patch.Frame(), new RunOptions { KeepInput = true, Profile = true });
        Check.Same(patch.Pixels(), result.Input.ToArray<float>().Select(value => (byte)Math.Round(value * 255)));
        Check.That(result.Operators.Any(time => time.Name.Contains("conv") && time.Calls == 1), "one convolution ran");
    }

    public static void ABatchGivesEveryResultOrNone()
    {
        using Model model = Lab.Open("levels", options => options.Batch = 2);
        Patch[] patches = [.. Enumerable.Range(20, 5).Select(Patch.Numbered)];
        IReadOnlyList<Result> results = model.RunBatch(patches.Select(patch => patch.Frame()));
        Check.Equal(5, results.Count);
        for (int i = 0; i < 5; i++) patches[i].Verify(results[i]);
        Check.Equal(0, model.RunBatch([]).Count);
        CameraFrame cut = CameraFrame.FromArray(new byte[1], 8, 8, FrameFormat.Mono8);
        Check.Throws<InvalidFrameException>(() => model.RunBatch([patches[0].Frame(), cut]));
    }

    public static void TensorsOfEveryTypeComeBack()
    {
        using Model model = Lab.Open("echo");
        void Echoes<T>(TensorType type, params T[] values)
            where T : unmanaged
        {
            Result result = model.RunTensors([Tensor.FromArray(values, 2, 1)], tag: 4);
            Check.Equal(4, result.Tag);
            Check.Equal(type, result.Tensors[0].Type);
            Check.Same([2, 1], result.Tensors[0].Shape);
            Check.Same(values, result.Tensors[0].GetValues<T>());
        }

        Echoes(TensorType.Float32, 0.1f, -3f);
        Echoes(TensorType.Float64, 0.1, 1e300);
        Echoes<byte>(TensorType.UInt8, 1, 255);
        Echoes<sbyte>(TensorType.Int8, 1, -128);
        Echoes<short>(TensorType.Int16, 1, -32768);
        Echoes(TensorType.Int32, 1, int.MinValue);
        Echoes(TensorType.Int64, 1, long.MaxValue);
        Echoes(TensorType.Bool, false, true);
        Tensor widened = model.RunTensors([Tensor.FromFloat16Bits([0x3C00, 0xC100], 2)]).Tensors[0];
        Check.Same([1f, -2.5f], widened.GetValues<float>());
        Check.Throws<InvalidCastException>(() => widened.GetValues<int>());
        Check.Throws<ArgumentException>(() => Tensor.FromArray(new float[3], 2, 2));
    }

    public static void ANativeResultIsCopiedAndSavedAfterItsModelIsGone()
    {
        Patch patch = Patch.Numbered(9);
        NativeResult native;
        using (Model model = Lab.Open("levels")) native = Check.Gives(model.RunNativeAsync(patch.Frame()));
        patch.Verify(native.ToResult());

        byte[] upward = new byte[Patch.Width * Patch.Height];
        native.CopyMaskTo(upward, -Patch.Width);
        Check.Same(patch.Mask(), Enumerable.Range(0, Patch.Height).Reverse()
            .SelectMany(y => new ArraySegment<byte>(upward, y * Patch.Width, Patch.Width)));
        Check.Throws<ArgumentException>(() => native.CopyMaskTo(new byte[10]));

        string mask = Lab.NewPath(".png"), overlay = Lab.NewPath(".png");
        native.SaveMask(mask);
        Check.Same(patch.Mask(), CameraFrame.FromFile(mask).ToArray());
        native.SaveOverlay(patch.Frame(), overlay);
        Check.Equal("64 x 48 Bgr8", CameraFrame.FromFile(overlay).ToString());

        native.Dispose();
        Check.Throws<ObjectDisposedException>(() => native.ToResult());
        Check.Throws<ObjectDisposedException>(() => native.SaveMask(mask));
    }

    public static void ANativeResultGivesItsTensorsAndBoxMasks()
    {
        using Model echo = Lab.Open("echo"), corner = Lab.Open("corner");
        using NativeResult raw = echo.RunNative(Lab.Grey(51)), boxes = corner.RunNative(Lab.Grey(255));
        float[] values = new float[3 * 64];
        using LentBuffer target = echo.Lend(4 * values.Length);
        raw.CopyTensorTo(0, target.Address, target.Size);
        Marshal.Copy(target.Address, values, 0, values.Length);
        foreach (float value in values) Check.Near(0.2, value);

        string path = Lab.NewPath(".png");
        boxes.SaveBoxMask(0, path);
        IEnumerable<int> expected =
            Enumerable.Range(0, 64).Select(i => i % 8 is >= 2 and < 6 && i / 8 is 1 or 2 ? 255 : 0);
        Check.Same(expected, CameraFrame.FromFile(path).ToArray().Select(level => (int)level));
    }
}
