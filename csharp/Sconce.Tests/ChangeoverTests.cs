using System.Collections.Concurrent;

namespace Sconce.Tests;

/// <summary>A grey of 51 scores 0.2 in gate.pt and means.pt, and 0.8 in inverse.pt.</summary>
internal static class ChangeoverTests
{
    private const string FailsLow = """{"fail_if": [{"score": {"below": 0.5}}]}""";
    private const string FailsHigh = """{"fail_if": [{"score": {"above": 0.5}}]}""";

    public static void FramesThatWaitKeepTheirRulesAndTheirModel()
    {
        using Model model = Lab.Open("gate", options => options.QueueLength = 2);
        using var gate = new Gate();
        Task<Result>[] Send(int count) => [.. Enumerable.Range(0, count).Select(_ => model.RunAsync(Lab.Grey(51)))];
        string Outcome(Task<Result> frame) => $"{Check.Gives(frame).ModelName} {frame.Result.Verdict}";

        model.SetRules(FailsLow);
        gate.Close();
        Task<Result>[] first = Send(40);
        model.SetRules(FailsHigh);
        Task<Result>[] second = Send(10);
        Task swapping = model.SwapAsync(new Product(Lab.PathOf("inverse.pt")) { RulesJson = FailsLow });
        Check.Eventually(() => swapping.IsCompleted || model.Description.Name == "inverse.pt", "the new model is in");
        Task<Result>[] third = Send(10);
        gate.Open();

        Check.Same(Enumerable.Repeat("gate.pt Fail", 40), first.Select(Outcome));
        Check.Same(Enumerable.Repeat("gate.pt Pass", 10), second.Select(Outcome));
        Check.Same(Enumerable.Repeat("inverse.pt Pass", 10), third.Select(Outcome));
        Check.Ended(swapping).GetAwaiter().GetResult();
    }

    public static void AProductComesFromTextOrFilesAndLeavesNothingToTheNext()
    {
        using Model model = Lab.Open("levels");
        model.SetRules("""{"fail_if": [{"label": "dim"}]}""");
        string recipe = model.Description.RecipeJson!.Replace("\"dim\"", "\"dull\"");
        const string Rules = """{"fail_if": [{"name": "given", "label": "dull"}]}""";
        string recipeFile = Lab.NewPath(".json"), rulesFile = Lab.NewPath(".json"), path = Lab.PathOf("levels.pt");
        File.WriteAllText(recipeFile, recipe);
        File.WriteAllText(rulesFile, Rules);
        string Found()
        {
            Result result = model.Run(Lab.Grey(85));
            return $"{result.Regions.Single().Label} {result.Reasons[0].Name}";
        }

        Check.Throws<RecipeException>(() => model.Swap(new Product(path) { RulesJson = Rules }));
        Check.Mentions("\"dim\"", model.GetRules());
        foreach (Product product in (Product[])[
            new(path) { RecipeJson = recipe, RulesJson = Rules },
            new(File.ReadAllBytes(path)) { RecipeJson = recipe, RulesJson = Rules },
            new(path) { Options = new ModelOptions { RecipePath = recipeFile, RulesPath = rulesFile } }])
        {
            model.Swap(product);
            Check.Equal("dull given", Found());
            model.Swap(Lab.PathOf("ruled.pt"));
            Check.Equal("dim 太长", Found());
        }
    }

    public static void AHandlerThatThrowsFailsNeitherTheSwapNorTheOtherHandlers()
    {
        var lines = new ConcurrentQueue<string>();
        void Keep(object? sender, SconceLogEventArgs line) => lines.Enqueue(line.ToString());
        using Model model = Lab.Open("means");
        int heard = 0;
        model.Swapped += (_, _) => throw new InvalidOperationException("the display is gone");
        model.Swapped += (_, _) => heard++;
        SconceLog.Logged += Keep;
        try
        {
            model.Swap(Lab.PathOf("inverse.pt"));
            Check.Near(0.8, model.Run(Lab.Grey(51)).Classes[0].Score);
            Check.Ended(model.SwapAsync(Lab.PathOf("means.pt"))).GetAwaiter().GetResult();
            Check.Equal("means.pt 2", $"{model.Description.Name} {heard}");
            SconceLog.Flush(Timeout.InfiniteTimeSpan);
            Check.Equal(2, lines.Count(line => line.Contains("[Error]") && line.Contains("the display is gone")));
        }
        finally
        {
            SconceLog.Logged -= Keep;
        }
    }
}
