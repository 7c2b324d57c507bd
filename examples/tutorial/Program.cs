using Sconce;

using var model = Model.Open(args[0]);
foreach (string path in Directory.GetFiles(args[1]).Order())
{
    Result result = model.Run(CameraFrame.FromFile(path));
    Console.WriteLine($"{Path.GetFileName(path)}: {result.Verdict}");
    foreach (MaskRegion region in result.Regions)
    {
        Measures mm = region.Millimeters;
        Console.WriteLine($"  {mm.Length:0.0} mm long, at ({mm.Centroid.X:0.0}, {mm.Centroid.Y:0.0}) mm");
    }
}
