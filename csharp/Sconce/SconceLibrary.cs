using System;
using System.IO;
using Sconce.Interop;

namespace Sconce;

/// <summary>The native library behind this assembly. Any member loads it, as the first use of a model does.</summary>
/// <remarks>
/// It is looked for beside the application, in the package's <c>runtimes</c> folder, under <c>SCONCE_HOME</c>, and in
/// the installation. If none will do, a <see cref="LibraryLoadException"/> says what was wrong in each place.
/// </remarks>
public static class SconceLibrary
{
    /// <summary>The full path at which it was found.</summary>
    public static string Location => FrontLibrary.Instance.Path;

    /// <summary>Its version.</summary>
    public static Version Version => new(FrontLibrary.Instance.Version());

    /// <summary>The version of its C API, whose minor part rises when something is added.</summary>
    public static Version AbiVersion
    {
        get
        {
            uint version = FrontLibrary.Instance.AbiVersion();
            return new Version((int)(version >> 16), (int)(version & 0xFFFF));
        }
    }

    /// <summary>Loads that file and no other. Call it before anything else of Sconce.</summary>
    /// <exception cref="LibraryLoadException">It cannot be loaded.</exception>
    /// <exception cref="InvalidOperationException">Another file is loaded already.</exception>
    public static void Load(string path)
    {
        string wanted = Path.GetFullPath(Require.NotNull(path, nameof(path)));
        string loaded = FrontLibrary.Load(wanted).Path;
        if (loaded != wanted)
            throw new InvalidOperationException($"{wanted} cannot be loaded, because {loaded} already is.");
    }

    /// <summary>
    /// The name of a status as the command line and the JSON reports give it, such as <c>queue_full</c>.
    /// </summary>
    public static string GetStatusName(SconceStatus status) => FrontLibrary.Instance.StatusName(status);

    /// <summary>Describes the build and the GPUs. Where the engine cannot load, it says why.</summary>
    public static BuildInfo GetBuildInfo() => new(FrontLibrary.Instance.BuildInfo());

    /// <summary>Makes an anomaly model from images of good parts. It takes seconds to minutes.</summary>
    /// <param name="goodFolder">The images.</param>
    /// <param name="backbonePath">A backbone that <c>sconce-export</c> made.</param>
    /// <param name="modelPath">The model to write, which opens like any other.</param>
    /// <param name="options">How the backbone runs, and the pixel size.</param>
    /// <returns>JSON with the threshold and each image's score.</returns>
    public static string Learn(string goodFolder, string backbonePath, string modelPath, ModelOptions? options = null)
    {
        byte[] folder = Utf8.Encode(goodFolder, nameof(goodFolder));
        byte[] backbone = Utf8.Encode(backbonePath, nameof(backbonePath));
        byte[] model = Utf8.Encode(modelPath, nameof(modelPath));
        return FrontLibrary.Instance.Learn(folder, backbone, model, new OptionList(options).Encode());
    }

    /// <summary>
    /// Checks that inference works on this machine, and says what to do where it does not. It takes seconds.
    /// </summary>
    /// <remarks>A check that fails is no exception, and it works even where the engine cannot load.</remarks>
    /// <param name="modelPath">A model to try too.</param>
    /// <param name="options">How to open that model.</param>
    /// <param name="logFolder">A folder that must be fit for log files.</param>
    public static DoctorReport RunDoctor(
        string? modelPath = null, ModelOptions? options = null, string? logFolder = null)
    {
        byte[]? model = Utf8.EncodeOptional(modelPath, nameof(modelPath));
        byte[]? folder = Utf8.EncodeOptional(logFolder, nameof(logFolder));
        return new(
            FrontLibrary.Instance.Doctor(model, options is null ? null : new OptionList(options).Encode(), folder));
    }
}
