namespace Sconce.Tests;

internal static class StationTests
{
    /// <summary>White, 7 x 7 pixels at (5, 5).</summary>
    private static readonly Patch Square = Patch.Numbered(5);

    public static void RegionsAreMeasuredInMillimetersOnlyWithAPixelSize()
    {
        using Model plain = Lab.Open("levels");
        MaskRegion unscaled = plain.Run(Square.Frame()).Regions[0];
        Check.Mentions("PixelSize", Check.Throws<NotComputedException>(() => _ = unscaled.Millimeters).Message);

        Result result = plain.Run(Square.Frame().WithPixelSize(new PixelSize(0.1, 0.3)));
        Measures found = result.Regions[0].Millimeters;
        Check.Equal(new PixelSize(0.1, 0.3), result.PixelSize);
        Check.Near(2.1, found.Length);
        Check.Near(0.7, found.Breadth);
        Check.Near(49 * 0.03, found.Area);
        Check.Near(8.5 * 0.3, found.Centroid.Y);

        using Model scaled = Lab.Open("levels", options => options.PixelSize = new PixelSize(0.00005));
        Check.Near(0.00035, scaled.Run(Square.Frame()).Regions[0].Millimeters.Length);
    }

    public static void EachCameraHasItsOwnRules()
    {
        using Model model = Lab.Open("levels");
        model.SetRules("""
            {"cameras": {
                "左": {"fail_if": [{"label": "white"}]},
                "right": {"fail_if": [{"label": "dim"}]}}}
            """);
        Check.Equal(Verdict.Fail, model.Run(Square.Frame().WithCamera("左")).Verdict);
        Check.Equal(Verdict.Pass, Check.Gives(model.RunAsync(Square.Frame().WithCamera("right"))).Verdict);
        Check.Equal("wrong camera", model.Run(Square.Frame().WithCamera("top")).Reasons.Single().Name);
    }

    public static void AFrameBringsItsReferenceOrMeetsTheFixedOne()
    {
        using Model model = Lab.Open("difference", options => options.ReferencePath = Lab.PathOf("图案.png"));
        CameraFrame pattern = CameraFrame.FromFile(Lab.PathOf("图案.png"));
        var black = CameraFrame.FromArray(new byte[13 * 7], Echo.Width, Echo.Height, FrameFormat.Mono8);
        Echo.Shows((_, _, _) => (byte)0, model.Run(pattern));
        Echo.Shows(Echo.Level, Check.Gives(model.RunAsync(pattern.WithReference(black))));
    }

    public static void AnOverlayIsDrawnOnlyOnItsOwnFrame()
    {
        using Model model = Lab.Open("levels");
        using NativeResult result = model.RunNative(Square.Frame());
        OverlayImage overlay = result.DrawOverlay(Square.Frame());
        Check.Equal($"{Patch.Width} {Patch.Height}", $"{overlay.Width} {overlay.Height}");
        byte[] At(int x, int y) => [.. overlay.Pixels.Skip(y * overlay.Stride + 3 * x).Take(3)];
        Check.That(At(8, 8).Distinct().Count() > 1, "the white patch is tinted");
        Check.Same<byte>([0, 0, 0], At(Patch.Width - 1, Patch.Height - 1));
        Check.Throws<InvalidFrameException>(() => result.DrawOverlay(Patch.Numbered(6).Frame().WithTag(5)));
    }

    public static void EachPageOfAFileIsAFrame()
    {
        using var file = new ImageFile(Lab.PathOf("pages.tif"));
        Check.Same<byte>([10, 20, 30], Enumerable.Range(0, file.Count).Select(page => file.Decode(page).ToArray()[0]));
        Check.Throws<ArgumentOutOfRangeException>(() => file.Decode(3).ThrowIfFaulted());
    }

    public static void AModelGetsADicomFileThroughItsWindow()
    {
        string path = Lab.PathOf("scan.dcm");
        var frame = CameraFrame.FromFile(path);
        using Model model = Lab.Open("viewer");
        Result result = model.Run(frame);
        Check.Same([0f, 1f], result.Tensors[0].ToArray<float>());
        Check.Equal(new PixelSize(0.25, 0.5), result.PixelSize);
        using ImageFile plain = new(path), windowed = new(path, model.Description.DecodeOptions);
        Check.Mentions("Window", Check.Throws<InvalidFrameException>(() => model.Run(plain.Decode(0))).Message);
        Check.Same([0f, 1f], model.Run(windowed.Decode(0)).Tensors[0].ToArray<float>());
    }

    public static void BoxesAreRotatedOrHaveKeypointsAsTheirTaskSays()
    {
        using Model turned = Lab.Open("turned"), posed = Lab.Open("posed");
        Detection chip = turned.Run(Square.Frame().WithPixelSize(new PixelSize(0.5))).Boxes.Single();
        Check.Equal("16 x 6 at 28.6 degrees, around (30, 20)", chip.Rotated.ToString());
        Check.Near(8, chip.Millimeters.Length);
        Detection plug = posed.Run(Square.Frame()).Boxes.Single();
        Check.Same([new Keypoint(10, 12, 0.5), new Keypoint(20, 14, 0.25)], plug.Keypoints!);
        Check.That(chip.Keypoints is null && plug.Rotated is null, "each has only its own task's parts");
    }

    public static void ASegmenterGivesItsProbabilitiesIfAsked()
    {
        using Model model = Lab.Open("levels", options => options.Probabilities = true);
        Tensor map = model.Run(Square.Frame()).Probabilities;
        Check.Same([4, Patch.Height, Patch.Width], map.Shape);
        float[] values = map.ToArray<float>();
        float At(int id) => values[(id * Patch.Height + 8) * Patch.Width + 8];
        Check.Near(1, Enumerable.Range(0, 4).Sum(At));
        Check.That(At(3) > 0.5, "white is the likeliest class in the patch");
    }
}
