using System.Security.Cryptography;
using System.Text;

namespace Sconce.Tests;

internal static class VerdictTests
{
    private const string NoLargeWhite = """{"fail_if": [{"name": "白斑", "label": "white", "area": {"above": 20}}]}""";

    /// <summary>White, 4 x 4 and 7 x 7 pixels.</summary>
    private static readonly Patch Small = Patch.Numbered(2), Large = Patch.Numbered(5);

    public static void RulesGiveAVerdictAndChangeWithoutAReload()
    {
        using Model model = Lab.Open("levels");
        Check.Equal(null, model.GetRules());
        Result unjudged = model.Run(Large.Frame());
        Check.Mentions("SetRules", Check.Throws<NotComputedException>(() => _ = unjudged.Passed).Message);

        Check.Equal(1, model.SetRules(NoLargeWhite));
        Result passed = model.Run(Small.Frame()), failed = Check.Gives(model.RunAsync(Large.Frame()));
        Check.Equal("Pass 0 Fail", $"{passed.Verdict} {passed.Reasons.Count} {failed.Verdict}");
        Reason reason = failed.Reasons.Single();
        Check.Equal("白斑: white at (5, 5): area 49 px is above 20 px", reason.ToString());
        Check.Equal(failed.Regions[0].Key, reason.Item);

        Check.Mentions("\"white\"?", Check.Throws<RecipeException>(
            () => model.SetRules(NoLargeWhite.Replace("white", "whit"))).Message);
        Check.Equal(2, model.SetRules("""{"fail_if": [{"label": "white", "when": "absent"}]}"""));
        Check.That(model.Run(Large.Frame()).Passed, "the new rules judge");
        Check.Equal(null, model.Run(Lab.Grey(0)).Reasons.Single().Item);
        Check.Equal(0, model.ResetRules());
        Check.That(!model.Run(Large.Frame()).Has(ResultParts.Verdict), "the recipe has no rules");
    }

    public static void AReusedResultKeepsNoPassFromTheLastFrame()
    {
        using Model model = Lab.Open("levels");
        model.SetRules(NoLargeWhite);
        var result = new Result();
        model.RunInto(Small.Frame(), result);
        Check.That(result.Passed, "a small patch passes");
        CameraFrame cut = CameraFrame.FromArray(new byte[1], 8, 8, FrameFormat.Mono8);
        Check.Throws<InvalidFrameException>(() => model.RunInto(cut, result));
        Check.Throws<NotComputedException>(() => _ = result.Passed);
    }

    public static void AResultNamesWhatMadeItAcrossChangesAndSwaps()
    {
        using Model model = Lab.Open("levels");
        using var sha256 = SHA256.Create();
        string Hash(byte[] bytes) =>
            BitConverter.ToString(sha256.ComputeHash(new MemoryStream(bytes))).Replace("-", "").ToLowerInvariant();

        Result first = model.Run(Small.Frame());
        Check.Equal("cpu Fp32 0 ", $"{first.Device} {first.Precision} {first.RulesRevision} {first.RulesSha256}");
        model.SetRules(NoLargeWhite);
        Result second = model.Run(Small.Frame());
        Check.Equal(Hash(Encoding.UTF8.GetBytes(model.GetRules()!)), second.RulesSha256);

        string recipe = Lab.NewPath(".json");
        File.WriteAllText(recipe, model.Description.RecipeJson + "\n");
        model.Swap(Lab.PathOf("levels.pt"), new ModelOptions { RecipePath = recipe });
        Result third = model.Run(Small.Frame());
        Check.Equal(Hash(File.ReadAllBytes(recipe)), third.RecipeSha256);
        Check.Equal("0 1 1", $"{first.RulesRevision} {second.RulesRevision} {third.RulesRevision}");
        Check.That(second.RecipeSha256 != third.RecipeSha256, "the earlier result keeps its own");
    }

    public static void AFailedFrameIsSavedAndComesBackAsItWas()
    {
        string folder = Lab.NewPath(""), rules = Lab.NewPath(".json");
        File.WriteAllText(rules, """{"fail_if": [{"score": {"at_least": 0}}]}""");
        ushort[] samples = [.. Enumerable.Range(0, 3 * 9 * 7).Select(i => (ushort)(i * 21))];
        CameraFrame frame = CameraFrame.FromArray(samples, 9, 7, FrameFormat.Rgb16Planar)
            .WithTag(-77).WithRegionOfInterest(new FrameRect(1, 2, 5, 4)).WithSignificantBits(12);
        Result result;
        using (Model saving = Lab.Open("means", options =>
        {
            options.RulesPath = rules;
            options.SaveFailedFolder = folder;
            options.SaveFailedLimit = 100_000;
        }))
        {
            result = saving.Run(frame);
        }

        using Model model = Lab.Open("means");
        CameraFrame saved = CameraFrame.FromFile(Directory.GetFiles(folder, "*.tif").Single());
        Check.Equal(
            "9 x 7 Rgb16Planar -77 5 x 4 at (1, 2) 12",
            FormattableString.Invariant($"{saved} {saved.Tag} {saved.RegionOfInterest} {saved.SignificantBits}"));
        Check.Same(frame.ToArray(), saved.ToArray());
        Check.Same(result.Classes, model.Run(saved).Classes);
    }
}
