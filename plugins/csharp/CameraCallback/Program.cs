// Drives CameraInspection from a simulated camera, which shows each image file once.
using System;
using System.Drawing;
using System.IO;
using System.Linq;
using CameraCallback;
using Sconce;

if (args.Length < 4 || !ushort.TryParse(args[2], out ushort milliseconds))
{
    Console.Error.WriteLine("Usage: CameraCallback MODEL RULES_JSON MILLISECONDS_BETWEEN_FRAMES IMAGE...");
    return 2;
}

try
{
    Bitmap[] pictures = [.. args.Skip(3).Select(Load)];
    using var inspection = new CameraInspection(args[0]);
    inspection.Model.SetRules(args[1]);
    SimulatedCamera.Start(pictures, TimeSpan.FromMilliseconds(milliseconds), inspection.OnFrame, () =>
    {
        Console.Error.WriteLine("The camera has stopped.");
        inspection.Finish();
    });

    // A real station would drive its reject gate from here.
    foreach (FrameReport report in inspection.Reports())
    {
        string more = report.LastFrameNumber == report.FrameNumber ? "" : $"-{report.LastFrameNumber}";
        Console.WriteLine($"{report.FrameNumber}{more} {(report.Passed ? "pass" : "fail")}{Details(report)}");
    }

    return 0;
}
catch (Exception error) when (error is SconceException or IOException)
{
    Console.Error.WriteLine(error.Message);
    return 2;
}

static Bitmap Load(string path)
{
    try
    {
        return new Bitmap(path);
    }
    catch (ArgumentException)
    {
        throw new IOException($"{path} is missing, or is not an image.");
    }
}

static string Details(FrameReport report)
{
    if (report.Result is not { } result) return $"; not inspected: {report.Error}";
    string regions = result.Has(ResultParts.Regions)
        ? string.Concat(result.Regions.Select(region => $"; {region.Label} of {region.Area} pixels"))
        : "";
    bool hasReason = result.Has(ResultParts.Reasons) && result.Reasons.Count > 0;
    return hasReason ? $"{regions}; breaks {result.Reasons[0]}" : regions;
}
