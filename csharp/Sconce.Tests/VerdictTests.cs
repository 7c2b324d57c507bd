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
        void Empties<T>(Action call)
            where T : Exception
        {
            model.RunInto(Small.Frame(), result);
            Check.That(result.Passed, "a small patch passes");

            // On another thread, as from a camera's callback.
            Check.Fails<T>(Task.Run(call));
            Check.Throws<NotComputedException>(() => _ = result.Passed);
        }

        void Refuses<T>(Func<CameraFrame> make)
            where T : Exception => Empties<T>(() => model.RunInto(make().WithTag(5), result));

        const FrameFormat Mono8 = FrameFormat.Mono8;
        byte[] pixels = new byte[64];
        var address = new IntPtr(64);
        LentBuffer gone = model.Lend(64);
        gone.Dispose();
        Refuses<InvalidFrameException>(() => CameraFrame.FromArray(new byte[1], 8, 8, Mono8));
        Refuses<ArgumentNullException>(() => CameraFrame.FromArray((byte[])null!, 8, 8, Mono8));
        Refuses<ArgumentOutOfRangeException>(() => CameraFrame.FromArray(pixels, 0, 8, Mono8));
        Refuses<ArgumentOutOfRangeException>(() => CameraFrame.FromArray(pixels, 8, 8, Mono8, offset: 65));
        Refuses<ArgumentException>(() => CameraFrame.FromArray(new ushort[64], 8, 8, Mono8));
        Refuses<ArgumentException>(() => CameraFrame.FromArray(new float[64], 8, 8, Mono8));
        Refuses<ArgumentNullException>(() => CameraFrame.FromPointer(IntPtr.Zero, 8, 8, Mono8));
        Refuses<ArgumentNullException>(() => CameraFrame.FromBuffer(IntPtr.Zero, 64, 8, 8, FrameFormat.Rgb8Planar));
        Refuses<ArgumentOutOfRangeException>(() => CameraFrame.FromBuffer(address, -1, 8, 8, Mono8));
        Refuses<ArgumentNullException>(() => CameraFrame.FromBuffer(null!, 8, 8, Mono8));
        Refuses<ObjectDisposedException>(() => CameraFrame.FromBuffer(gone, 8, 8, Mono8));
        Refuses<ArgumentException>(() => CameraFrame.FromPlanes(pixels, pixels, pixels, 8, 8, Mono8));
        Refuses<ArgumentNullException>(() => CameraFrame.FromPlanes(address, address, IntPtr.Zero, 8, 8, Mono8));
        Refuses<SconceFileException>(() => CameraFrame.FromFile(Lab.NewPath(".png")));
        Refuses<InvalidImageException>(() => CameraFrame.FromFile(Lab.PathOf("levels.pt")));
        Refuses<ArgumentNullException>(() => CameraFrame.FromFile(null!));
        Refuses<ArgumentOutOfRangeException>(() => Small.Frame().WithSignificantBits(17));
        Refuses<ArgumentOutOfRangeException>(() => Small.Frame().WithRegionOfInterest(new FrameRect(-1, 0, 4, 4)));
        Refuses<ArgumentException>(() => Small.Frame().WithRegionOfInterest(new FrameRect(1, 1, 0, 4)));
        Refuses<ArgumentException>(() => default);
#if NET
        Empties<ArgumentOutOfRangeException>(() => model.RunInto(CameraFrame.FromSpan(pixels, 8, 0, Mono8), result));
#else
        Refuses<ArgumentNullException>(() => CameraFrame.FromBitmap(null!));
#endif
        Empties<ArgumentOutOfRangeException>(
            () => model.RunInto(Small.Frame(), result, new RunOptions { Deadline = TimeSpan.FromSeconds(-1) }));
        NativeResult released = model.RunNative(Small.Frame());
        released.Dispose();
        Empties<ObjectDisposedException>(() => released.CopyTo(result));
        Empties<ObjectDisposedException>(() =>
        {
            model.Dispose();
            model.RunInto(Small.Frame(), result);
        });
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
