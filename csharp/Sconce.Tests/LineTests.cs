namespace Sconce.Tests;

/// <summary>Shapes, pipelines and webs.</summary>
internal static class LineTests
{
    private const int Width = 64;

    public static void ARegionHasItsShapeAndAResultItsJsonOnRequest()
    {
        using Model model = Lab.Open("levels");
        CameraFrame frame = Draw(48, new Mark(255, 10, 4, 3, 20));
        Result plain = model.Run(frame);
        Check.Equal(null, plain.Regions[0].Shape);
        Check.Mentions("ResultParts.Json", Check.Throws<NotComputedException>(() => plain.ToJson()).Message);

        Result result = model.RunBatch([frame], ResultParts.Shapes | ResultParts.Json)[0];
        RegionShape shape = result.Regions[0].Shape!;
        Check.Equal("20 x 3 at 90 degrees, around (11.5, 14)", shape.ToString());
        Check.Equal(new FramePoint(11.5, 14), shape.Centroid);
        Check.Same([new(10, 4), new(13, 4), new(13, 24), new FramePoint(10, 24)], shape.Contour);
        const string Contour = "\"contour\":[[10,4],[13,4],[13,24],[10,24]]";
        Check.Mentions(Contour, result.ToJson());
        using NativeResult native = model.RunNative(frame);
        Check.Mentions(Contour, native.ToJson());
    }

    public static void APipelinesItemsNest()
    {
        using Model model = Model.Open(Lab.PathOf("halves.json"), Lab.Options());
        Check.Same(["halves", "patches", "colour", "heat"], model.Description.Stages);
        Result empty = model.Run(Draw(48));
        Check.Equal("Pipeline 2 0 0", $"{empty.Task} {empty.Boxes.Count} {empty.Regions.Count} {empty.Classes.Count}");
        Check.That(empty.Passed && !empty.Has(ResultParts.AnomalyScore), "there was nothing to look at");

        CameraFrame frame = Draw(48, new Mark(85, 2, 2, 4, 4), new Mark(255, 40, 9, 5, 5), new Mark(170, 50, 30, 3, 3));
        Result result = model.Run(frame, new RunOptions { Include = ResultParts.StageMasks });
        IEnumerable<string> LabelsIn(Detection half) => result.RegionsOf(half.Key).Select(region => region.Label);
        Check.Same(["dim", "white bright"], result.BoxesOf(null).Select(half => string.Join(" ", LabelsIn(half))));
        foreach (MaskRegion patch in result.Regions.Where(region => region.Stage == 1))
        {
            Check.Equal(patch.X < 32 ? 0 : 1, patch.Parent);
            Check.Same([2, 2, 2, 3], result.ClassesOf(patch.Key).Select(item => item.Stage));
            Check.Near(patch.Id / 3.0, result.ClassesOf(patch.Key).First().Score);
        }

        Check.Near(1, result.AnomalyScore);
        Check.Equal("white", result.Regions[result.Reasons.Single().Item!.Value.Index].Label);
        Check.Same(frame.ToArray().Select(level => (byte)(level / 85)), result.GetStageMask(1).Bytes);
        Check.Throws<NotComputedException>(() => result.GetStageMask(0));
        Check.Throws<ArgumentOutOfRangeException>(() => result.GetStageMask(4));
    }

    public static void AWebGivesEachDefectOnceWithItsRow()
    {
        const long First = (1L << 60) + 1;
        using Model model = Lab.Open("tiled");
        model.SetRules("""{"fail_if": [{"label": "white"}]}""");
        byte[] pixels = Draw(200, new Mark(255, 30, 15, 2, 70), new Mark(85, 5, 190, 4, 10)).ToArray();
        Web web = model.OpenWeb(First, ResultParts.Shapes);
        List<Result> results = [];
        for (int row = 0; row < 200; row += 20)
        {
            CameraFrame strip = CameraFrame.FromArray(pixels, Width, 20, FrameFormat.Mono8, offset: row * Width);
            results.Add(web.Push(strip));
            Check.Equal(51, Check.Throws<InvalidFrameException>(() => web.Push(Lab.Grey(51))).Tag);
        }

        results.Add(web.Flush());
        MaskRegion[] defects = [.. results.SelectMany(result => result.Regions)];
        Check.Same([First + 15, First + 190], defects.Select(defect => defect.Row));
        Check.Same([70.0, 10.0], defects.Select(defect => defect.Shape!.Length));
        Check.Throws<OverflowException>(() => _ = defects[0].Y);

        // The white streak is taller than a tile, so it also fails the push before the one that reports it.
        int reporting = results.FindIndex(result => result.Regions.Any(defect => defect.Label == "white"));
        Check.Same([reporting - 1, reporting], Enumerable.Range(0, results.Count).Where(i => !results[i].Passed));
        Check.That(model.Run(Draw(60)).Has(ResultParts.Mask), "a whole frame still has its mask");

        web.Dispose();
        Check.Throws<ObjectDisposedException>(() => web.Flush());
        using Model plain = Lab.Open("levels");
        Check.Mentions("tile", Check.Throws<RecipeException>(() => plain.OpenWeb()).Message);
    }

    private static CameraFrame Draw(int height, params Mark[] marks)
    {
        byte[] pixels = new byte[Width * height];
        foreach (Mark mark in marks)
        {
            for (int i = 0; i < mark.Width * mark.Height; i++)
                pixels[(mark.Y + i / mark.Width) * Width + mark.X + i % mark.Width] = mark.Level;
        }

        return CameraFrame.FromArray(pixels, Width, height, FrameFormat.Mono8);
    }

    private readonly struct Mark(byte level, int x, int y, int width, int height)
    {
        public readonly byte Level = level;
        public readonly int X = x, Y = y, Width = width, Height = height;
    }
}
