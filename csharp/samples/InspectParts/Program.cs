// Runs a model on image files, and prints what it finds in each.
using System;
using System.IO;
using System.Linq;
using Sconce;

if (args.Length < 2)
{
    Console.Error.WriteLine("Usage: InspectParts MODEL IMAGE...");
    return 2;
}

try
{
    using var model = Model.Open(args[0]);
    int failures = 0;
    foreach (string path in args.Skip(1))
    {
        try
        {
            Print(Path.GetFileName(path), model.Run(CameraFrame.FromFile(path)));
        }
        catch (SconceException error)
        {
            // One bad file costs only itself.
            Console.Error.WriteLine(error.Message);
            failures++;
        }
    }

    return failures == 0 ? 0 : 1;
}
catch (SconceException error)
{
    Console.Error.WriteLine(error.Message);
    return 2;
}

static void Print(string name, Result result)
{
    Console.WriteLine($"{name}: {result.Width} x {result.Height}, {result.Times.Total.TotalMilliseconds:0.0} ms");
    if (result.Has(ResultParts.Verdict))
    {
        Console.WriteLine($"  {result.Verdict}");
        foreach (Reason reason in result.Reasons) Console.WriteLine($"  {reason}");
    }

    if (result.Has(ResultParts.AnomalyScore)) Console.WriteLine($"  anomaly score {result.AnomalyScore:0.###}");
    if (result.Has(ResultParts.Regions))
    {
        foreach (MaskRegion region in result.Regions)
            Console.WriteLine($"  {region.Label}: {region.Area} pixels at ({region.X}, {region.Y})");
    }

    if (result.Has(ResultParts.Boxes))
    {
        foreach (Detection box in result.Boxes) Console.WriteLine($"  {box}");
    }

    if (result.Has(ResultParts.Classes))
    {
        foreach (ClassScore candidate in result.Classes) Console.WriteLine($"  {candidate}");
    }
}
