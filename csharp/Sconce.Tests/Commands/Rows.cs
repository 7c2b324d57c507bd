using System.Globalization;
using System.Runtime.InteropServices;

namespace Sconce.Tests;

/// <summary>
/// Prints results in the command line's fields, with bulk data in base 64, to be held against its rows.
/// </summary>
internal static class Rows
{
    /// <summary>Each line of <paramref name="jobs"/> is a model's path and its images' paths, between tabs.</summary>
    public static int Write(string jobs, string cultures)
    {
        foreach (string culture in cultures.Split(','))
        {
            using var speaking = new Speaking(culture);
            foreach (string[] job in File.ReadAllLines(jobs).Select(line => line.Split('\t')))
            {
                ModelOptions options = Lab.Options();
                options.Watchdog = TimeSpan.FromSeconds(90.5);
                options.PinnedLimit = 1_500_000_000;
                using Model model = Model.Open(job[0], options);
                Check.Equal(Lab.Isolated, model.Description.IsIsolated);
                var all = new RunOptions { Include = ResultParts.Shapes | ResultParts.Json };
                foreach (string image in job.Skip(1))
                    Console.WriteLine(Row(model.Run(CameraFrame.FromFile(image), all)));
            }
        }

        return 0;
    }

    private static string Row(Result result)
    {
        List<string> fields = [Field("width", result.Width), Field("height", result.Height)];
        if (result.Has(ResultParts.Classes))
            fields.Add(Field("classes", List(result.Classes.Select(c => Members(Item(c.Id, c.Label, c.Score))))));
        if (result.Has(ResultParts.Regions)) fields.Add(Field("regions", List(result.Regions.Select(Region))));
        if (result.Has(ResultParts.Boxes))
            fields.Add(Field("boxes", List(result.Boxes.Select(box => Box(box, result)))));
        if (result.Has(ResultParts.Mask))
        {
            ClassMask mask = result.Mask;
            fields.Add(Field("mask", Bytes(Pixels(result, (x, y) => (ushort)mask[x, y]))));
        }

        if (result.Has(ResultParts.AnomalyScore)) fields.Add(Field("anomaly_score", result.AnomalyScore));
        if (result.Has(ResultParts.HeatMap))
            fields.Add(Field("heat_map", Bytes(Pixels(result, (x, y) => result.HeatMap[x, y]))));
        if (result.Has(ResultParts.Tensors)) fields.Add(Field("tensors", List(result.Tensors.Select(Output))));
        if (JsonValue.Parse(result.ToJson())["omitted"].Json is { } omitted) fields.Add(Field("omitted", omitted));
        if (result.Has(ResultParts.Verdict))
        {
            fields.Add(Field("verdict", Quoted(result.Passed ? "pass" : "fail")));
            fields.Add(Field("reasons", List(result.Reasons.Select(Why))));
        }

        return Members([.. fields, Field("audit", Audit(result))]);
    }

    private static string Region(MaskRegion r) => Members([
        .. Item(r.Id, r.Label, r.Score),
        Field("x", r.X),
        Field("y", r.Y),
        Field("width", r.Width),
        Field("height", r.Height),
        Field("area", r.Area),
        Field("perimeter", Thousandths(r.Shape!.Perimeter)),
        Field("centroid", Point(r.Shape.Centroid)),
        Field("rotated_box", Members([
            Field("center", Point(r.Shape.Center)),
            Field("length", Thousandths(r.Shape.Length)),
            Field("breadth", Thousandths(r.Shape.Breadth)),
            Field("angle", Thousandths(r.Shape.Angle))])),
        Field("contour", List(r.Shape.Contour.Select(Point)))]);

    private static string Why(Reason reason) => Members([
        Field("rule", Quoted(reason.Name)),
        Field("text", Quoted(reason.Text)),
        Field("item", reason.Item is { Kind: ItemKind.Region } item
            ? Members([Field("list", Quoted("regions")), Field("index", item.Index)])
            : "null")]);

    private static string Audit(Result result) => Members([
        Field("model", Quoted(result.ModelName)),
        Field("model_sha256", Quoted(result.ModelSha256)),
        Field("recipe_sha256", Quoted(result.RecipeSha256)),
        Field("rules_sha256", Quoted(result.RulesSha256)),
        Field("rules_revision", result.RulesRevision),
        Field("device", Quoted(result.Device)),
        Field("precision", Quoted(result.Precision.ToString().ToLowerInvariant()))]);

    private static string Point(FramePoint point) => List([Thousandths(point.X), Thousandths(point.Y)]);

    private static double Thousandths(double value) => Math.Round(value * 1000, MidpointRounding.AwayFromZero) / 1000;

    private static string Box(Detection b, Result result) => Members([
        .. Item(b.Id, b.Label, b.Score),
        Field("x", b.X),
        Field("y", b.Y),
        Field("width", b.Width),
        Field("height", b.Height),
        Field("area", b.Area),
        Field("mask", Bytes(Pixels(result, (x, y) => (ushort)(b.Mask!.Contains(x, y) ? 255 : 0))))]);

    private static string Output(Tensor tensor) => Members([
        Field("name", Quoted(tensor.Name)),
        Field("shape", List(tensor.Shape.Cast<object>())),
        Field("file", Values(tensor))]);

    private static string Values(Tensor tensor) =>
        tensor.Type == TensorType.Int64 ? Bytes(tensor.ToArray<long>()) : Bytes(tensor.ToArray<float>());

    private static string[] Item(int id, string label, double score) =>
        [Field("id", id), Field("label", Quoted(label)), Field("score", score)];

    private static T[] Pixels<T>(Result result, Func<int, int, T> at) =>
        [.. Enumerable.Range(0, result.Width * result.Height).Select(i => at(i % result.Width, i / result.Width))];

    private static string Bytes<T>(T[] values)
    {
        byte[] bytes = new byte[values.Length * Marshal.SizeOf<T>()];
        Buffer.BlockCopy(values, 0, bytes, 0, bytes.Length);
        return Quoted(Convert.ToBase64String(bytes));
    }

    private static string Field(string key, object value) => Quoted(key) + ":" + Text(value);

    private static string Members(IEnumerable<string> fields) => "{" + string.Join(",", fields) + "}";

    private static string List(IEnumerable<object> items) => "[" + string.Join(",", items.Select(Text)) + "]";

    private static string Quoted(string text) => '"' + text + '"';

    private static string Text(object value) => value is double number
        ? number.ToString("G17", CultureInfo.InvariantCulture)
        : Convert.ToString(value, CultureInfo.InvariantCulture)!;
}
