using Sconce.Interop;

namespace Sconce.Tests;

internal static class ErrorTests
{
    public static void AFailureToOpenHasItsTypeAndTheNativeMessage()
    {
        Check.Mentions("没有.pt", Check.Throws<SconceFileException>(() => Lab.Open("没有")).Message);
        Check.Throws<InvalidModelException>(() => Model.Open(Lab.PathOf("图案.png"), Lab.Options()));
        Check.Throws<DeviceException>(() => Lab.Open("means", options => options.Device = ComputeDevice.Cuda(99)));
        Check.Throws<RecipeException>(() => Model.Open(File.ReadAllBytes(Lab.PathOf("means.pt")), Lab.Options(), "{"));
        var misspelt = Check.Throws<InvalidOptionException>(() => Lab.Open("means", o => o.Additional["lane"] = "2"));
        Check.Mentions("Did you mean \"lanes\"", misspelt.Message);
        Check.Equal(SconceStatus.Option, misspelt.Status);
    }

    public static void AFailedFrameCarriesItsTagAndSpoilsNoOther()
    {
        using Model model = Lab.Open("fussy");
        foreach (InferenceException error in (InferenceException[])[
            Check.Throws<InferenceException>(() => model.Run(Lab.Grey(255))),
            Check.Fails<InferenceException>(model.RunAsync(Lab.Grey(255)))])
        {
            Check.Mentions("the frame is overexposed", error.Message);
            Check.Equal(255, error.Tag);
        }

        Check.Throws<InvalidImageException>(() => model.RunEncoded([1, 2, 3]));
        Check.Near(0.2, model.Run(Lab.Grey(51)).Classes[0].Score);
    }

    public static void ALimitIsAnErrorThatLeavesTheModelUsable()
    {
        using Model model = Lab.Open("means", options => options.PinnedLimit = 8_000_000);
        Check.Throws<SconceOutOfMemoryException>(() => model.Lend(9_000_000));
        Check.Near(0.2, model.Run(Lab.Grey(51)).Classes[0].Score);
    }

    public static void EveryStatusBecomesAnExceptionThatKeepsIt()
    {
        foreach (SconceStatus status in Enumerable.Range(1, 40).Select(code => (SconceStatus)code))
        {
            Exception error = status.ToException("the reason", tag: 3);
            Check.Mentions("the reason", error.Message);
            if (error is SconceException ours) Check.Equal($"{status} 3", $"{ours.Status} {ours.Tag}");
            else Check.That(
                error is ArgumentException or ObjectDisposedException or TimeoutException, $"{status} is a mistake");
        }

        Check.Equal("queue_full", SconceLibrary.GetStatusName(SconceStatus.QueueFull));
    }

    public static void TextThatCWouldMisreadIsRefused()
    {
        Check.Throws<ArgumentException>(() => Model.Open(Lab.PathOf("means.pt") + "\0.txt"));
        Check.Throws<ArgumentException>(() => Model.Open("\uD800.pt"));
        Check.Throws<ArgumentNullException>(() => Model.Open((string)null!));
    }

    public static void ADisposedModelSaysSo()
    {
        Model model = Lab.Open("means");
        model.Dispose();
        model.Dispose();
        Check.Throws<ObjectDisposedException>(() => model.Run(Lab.Grey(1)));
        Check.Fails<ObjectDisposedException>(model.RunAsync(Lab.Grey(1)));
        Check.Throws<ObjectDisposedException>(() => model.GetHealth());
        Check.Throws<ObjectDisposedException>(() => model.Swap(Lab.PathOf("inverse.pt")));
    }

#if NETFRAMEWORK
    public static void AnExceptionCrossesFromAPluginsDomainWhichThenUnloads()
    {
        AppDomain plugin = Lab.NewDomain();
        var error = Check.Throws<InferenceException>(() => plugin.DoCallBack(FailInPlugin));
        Check.Equal("Inference 255", $"{error.Status} {error.Tag}");
        AppDomain.Unload(plugin);

        using Model model = Lab.Open("means");
        Check.Near(0.2, Check.Gives(model.RunAsync(Lab.Grey(51))).Classes[0].Score);
    }

    /// <summary>
    /// It leaves its model open. It makes no callback, since Mono cannot unload a domain that had one.
    /// </summary>
    private static void FailInPlugin()
    {
        Lab.EnterFromDomain();
        Lab.Open("fussy").Run(Lab.Grey(255));
    }
#endif
}
