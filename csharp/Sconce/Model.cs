using System;
using System.Threading;
using System.Threading.Tasks;
using Sconce.Interop;

namespace Sconce;

/// <summary>A network that is loaded, checked and warm. Any thread may make any call at any time.</summary>
/// <example>
/// <code>
/// using var model = Model.Open("scratch.pt");
/// var result = model.Run(CameraFrame.FromFile("part.png"));
/// foreach (var region in result.Regions) Console.WriteLine($"{region.Label} {region.Area}");
/// </code>
/// </example>
public sealed partial class Model
{
    private readonly ModelHandle _handle;
    private volatile ResultReader _reader = new();
    private volatile bool _disposed;

    /// <summary>Null during a swap, when only the native library knows which model serves.</summary>
    private volatile ModelDescription? _description;

    private Model(ModelHandle handle, OptionList options)
    {
        _handle = handle;
        try
        {
            handle.ReleaseWithDomain();
            HandOver = new PoolHandOver(options.WhenFull);
            _description = Describe();
        }
        catch
        {
            handle.Dispose();
            throw;
        }
    }

    /// <summary>What serves now: its identity, device, recipe, inputs, outputs and warnings.</summary>
    public ModelDescription Description => _description ?? Describe();

    internal ModelHandle Handle => _disposed ? throw new ObjectDisposedException(nameof(Model)) : _handle;

    /// <summary>Read it before submitting a frame, and use it for that frame's result.</summary>
    internal ResultReader Reader => _reader;

    internal PoolHandOver HandOver { get; }

    /// <summary>
    /// Loads a model or a pipeline's JSON file, finds its recipe, checks it on its golden sample, and warms it up.
    /// </summary>
    /// <exception cref="SconceException">It cannot run. The type and the message say why.</exception>
    public static Model Open(string path, ModelOptions? options = null) => Opening(path, options)();

    /// <summary>The same from a file's bytes, which are free again on return.</summary>
    /// <param name="bytes">The model's whole file.</param>
    /// <param name="options">How it runs.</param>
    /// <param name="recipeJson">A recipe in place of the embedded one.</param>
    public static Model Open(byte[] bytes, ModelOptions? options = null, string? recipeJson = null)
    {
        var list = new OptionList(options);
        Require.NotNull(bytes, nameof(bytes));
        byte[]? recipe = Utf8.EncodeOptional(recipeJson, nameof(recipeJson));
        return new Model(FrontLibrary.Instance.Open(bytes, recipe, list.Encode()), list);
    }

    /// <summary>Opens a model on a thread of its own, since that takes seconds.</summary>
    /// <remarks>
    /// A load cannot be interrupted. One that is cancelled on the way runs to its end, and is then disposed.
    /// </remarks>
    public static Task<Model> OpenAsync(
        string path, ModelOptions? options = null, CancellationToken cancellationToken = default)
    {
        Func<Model> open = Opening(path, options);
        return Task.Factory.StartNew(
            () =>
            {
                Model model = open();
                if (!cancellationToken.IsCancellationRequested) return model;
                model.Dispose();
                throw new OperationCanceledException(cancellationToken);
            },
            cancellationToken,
            TaskCreationOptions.LongRunning,
            TaskScheduler.Default);
    }

    /// <summary>
    /// Opens a model only to describe it. One that does not open has a <see cref="ModelDescription.Problem"/>.
    /// </summary>
    public static ModelDescription Inspect(string path, ModelOptions? options = null)
    {
        byte[] name = Utf8.Encode(path, nameof(path));
        return new ModelDescription(FrontLibrary.Instance.Inspect(name, new OptionList(options).Encode()));
    }

    /// <summary>Runs the golden sample again, in its turn among the frames.</summary>
    /// <exception cref="SelfCheckException">The answer is no longer Python's.</exception>
    /// <exception cref="NotComputedException">The model has no golden sample.</exception>
    public void SelfCheck() => Imports.sconce_self_check(Handle).Check();

    /// <summary>Returns idle memory to the system. The next frame allocates again.</summary>
    public void Trim() => Imports.sconce_trim(Handle).Check();

    /// <summary>Lends <paramref name="size"/> bytes in which a frame is read without a copy.</summary>
    public LentBuffer Lend(long size)
    {
        Require.InRange(size, 1, long.MaxValue, nameof(size));
        Imports.sconce_lend(Handle, (ulong)size, out BufferHandle buffer, out IntPtr address).Check();
        return new LentBuffer(buffer, address, size);
    }

    /// <summary>
    /// Reads the state, faults, latency and resources. It waits at most two seconds for a worker that is stuck.
    /// </summary>
    public unsafe ModelHealth GetHealth()
    {
        var health = new sconce_health { struct_size = (uint)sizeof(sconce_health) };
        Imports.sconce_get_health(Handle, &health).Check();
        HandOver.AddTo(ref health);
        return new ModelHealth(health);
    }

    /// <summary>
    /// Reads how requests ended, and where the memory is. It waits no longer than <see cref="GetHealth"/>.
    /// </summary>
    public unsafe ModelStatistics GetStatistics()
    {
        var statistics = new sconce_statistics { struct_size = (uint)sizeof(sconce_statistics) };
        Imports.sconce_get_statistics(Handle, &statistics).Check();
        HandOver.AddTurnedAway(ref statistics.submitted, ref statistics.refused, ref statistics.dropped);
        return new ModelStatistics(statistics);
    }

    internal CameraFrame AsItReads(in CameraFrame frame) => DescriptionFor(frame)?.AsItReads(frame) ?? frame;

    /// <summary>Null for a frame that every model reads alike.</summary>
    private ModelDescription? DescriptionFor(in CameraFrame frame) => frame.IsFromFile ? Description : null;

    /// <summary>Reads the arguments now, for work that may be done later.</summary>
    private static Func<Model> Opening(string path, ModelOptions? options)
    {
        byte[] name = Utf8.Encode(path, nameof(path));
        var list = new OptionList(options);
        return () => new Model(FrontLibrary.Instance.Open(name, list.Encode()), list);
    }

    private unsafe ModelDescription Describe()
    {
        var description = new ModelDescription(Utf8.Fetch((byte* json, ulong capacity, out ulong needed) =>
            Imports.sconce_describe(Handle, json, capacity, out needed)));
        SourceFile.Expect(description.DecodeOptions);
        return description;
    }
}
