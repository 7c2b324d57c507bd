using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Sconce.Interop;

namespace Sconce;

public sealed unsafe partial class Model
{
    /// <summary>Runs a frame, and waits for its result.</summary>
    /// <exception cref="SconceException">This frame failed. The type and the message say why.</exception>
    /// <exception cref="ObjectDisposedException">The model is disposed.</exception>
    /// <exception cref="FrameCancelledException">It was disposed while the frame waited.</exception>
    public Result Run(CameraFrame frame, RunOptions? options = null) => Fill(frame, new Result(), options);

    /// <summary>Runs a frame into a result whose memory is reused.</summary>
    /// <remarks>
    /// This allocates nothing once <paramref name="result"/> has held as much and the model has given each label once,
    /// except for the text of a failed frame's <see cref="Result.Reasons"/>.
    /// If it throws, the result is empty. That includes a frame that could not be made, since its fault is thrown here.
    /// No other thread may use the result meanwhile.
    /// </remarks>
    /// <inheritdoc cref="Run(CameraFrame, RunOptions)" path="/exception"/>
    public void RunInto(CameraFrame frame, Result result, RunOptions? options = null)
    {
        Require.NotNull(result, nameof(result)).Clear();
        Fill(frame, result, options);
    }

    /// <summary>
    /// Queues a frame. No thread is held while it waits, and continuations never run on Sconce's threads.
    /// </summary>
    /// <remarks>
    /// <para>
    /// The pixels are free on return, unless they are lent. Frames start in the order of the calls, and each keeps the
    /// model and rules that were in force at its call. A cancelled frame ends at once, even if it runs.
    /// </para>
    /// <para>
    /// Under <see cref="QueueFullMode.Wait"/>, the call itself waits in two cases. While the queue and the
    /// <see cref="ModelOptions.Backlog"/> are full, it waits for room. While 256 results wait for the thread pool, it
    /// waits for its own result. The deadline and the token end both waits.
    /// </para>
    /// </remarks>
    /// <inheritdoc cref="Run(CameraFrame, RunOptions)" path="/exception"/>
    public Task<Result> RunAsync(CameraFrame frame, CancellationToken cancellationToken = default) =>
        RunAsync(frame, null, cancellationToken);

    /// <inheritdoc cref="RunAsync(CameraFrame, CancellationToken)"/>
    public Task<Result> RunAsync(
        CameraFrame frame, RunOptions? options, CancellationToken cancellationToken = default) =>
        Start(
            frame,
            options,
            static (result, reader, settings) => reader.Take(result, new Result(), settings.Asked, settings.Skipped),
            cancellationToken);

    /// <summary>Runs a frame, and leaves its result in Sconce's memory, from which pictures can be written.</summary>
    /// <inheritdoc cref="Run(CameraFrame, RunOptions)" path="/exception"/>
    public NativeResult RunNative(CameraFrame frame, RunOptions? options = null)
    {
        ResultReader reader = Reader;
        var settings = new RunSettings(options);
        ModelDescription? description = DescriptionFor(frame);
        return new NativeResult(RunAndWait(frame, settings), reader, settings, description);
    }

    /// <summary>Queues a frame, and leaves its result in Sconce's memory, from which pictures can be written.</summary>
    /// <inheritdoc cref="RunAsync(CameraFrame, CancellationToken)"/>
    public Task<NativeResult> RunNativeAsync(
        CameraFrame frame, RunOptions? options = null, CancellationToken cancellationToken = default)
    {
        ModelDescription? description = DescriptionFor(frame);
        return Start(
            frame,
            options,
            (result, reader, settings) => new NativeResult(result, reader, settings, description),
            cancellationToken);
    }

#if NET
    /// <inheritdoc cref="Run(CameraFrame, RunOptions)"/>
    public Result Run(SpanFrame frame, RunOptions? options = null)
    {
        fixed (byte* start = frame.Pixels) return Run(frame.FixedAt(start), options);
    }

    /// <inheritdoc cref="RunInto(CameraFrame, Result, RunOptions)"/>
    public void RunInto(SpanFrame frame, Result result, RunOptions? options = null)
    {
        fixed (byte* start = frame.Pixels) RunInto(frame.FixedAt(start), result, options);
    }

    /// <inheritdoc cref="RunAsync(CameraFrame, CancellationToken)"/>
    public Task<Result> RunAsync(SpanFrame frame, CancellationToken cancellationToken = default) =>
        RunAsync(frame, null, cancellationToken);

    /// <inheritdoc cref="RunAsync(CameraFrame, CancellationToken)"/>
    public Task<Result> RunAsync(SpanFrame frame, RunOptions? options, CancellationToken cancellationToken = default)
    {
        fixed (byte* start = frame.Pixels) return RunAsync(frame.FixedAt(start), options, cancellationToken);
    }
#endif

    /// <summary>Runs frames of any sizes and formats as one request: all give a result, or none does.</summary>
    /// <remarks>Up to <see cref="ModelOptions.Batch"/> of them go through the network together.</remarks>
    /// <param name="frames">The frames.</param>
    /// <param name="include">As <see cref="RunOptions.Include"/>.</param>
    public IReadOnlyList<Result> RunBatch(IEnumerable<CameraFrame> frames, ResultParts include = ResultParts.None)
    {
        CameraFrame[] all = [.. Require.NotNull(frames, nameof(frames))];
        ModelHandle handle = Handle;
        if (all.Length == 0) return [];
        ResultReader reader = Reader;
        var pins = new PinnedFrame[all.Length];
        var natives = new sconce_frame[all.Length];
        var results = new IntPtr[all.Length];
        try
        {
            for (int i = 0; i < all.Length; i++) pins[i] = new PinnedFrame(AsItReads(all[i]), out natives[i]);
            fixed (sconce_frame* first = natives)
            fixed (IntPtr* found = results)
                Imports.sconce_run_batch(handle, first, (uint)all.Length, found).Check();

            ResultParts asked = ResultReader.OfFramesWith(include);
            return Array.ConvertAll(results, result => reader.Read(result, new Result(), asked, 0));
        }
        finally
        {
            for (int i = 0; i < all.Length; i++)
            {
                pins[i].Dispose();
                if (results[i] != IntPtr.Zero) Imports.sconce_release(results[i]);
            }
        }
    }

    /// <summary>
    /// Decodes and runs the bytes of an image file, of any kind that <see cref="CameraFrame.FromFile"/> reads.
    /// </summary>
    public Result RunEncoded(
        byte[] bytes, DecodeOptions options = DecodeOptions.None, long tag = 0, ResultParts include = ResultParts.None)
    {
        ulong size = (ulong)Require.NotNull(bytes, nameof(bytes)).Length;
        ResultReader reader = Reader;
        Imports.sconce_run_encoded(Handle, bytes, size, options, (ulong)tag, out IntPtr result).Check(tag);
        return reader.Take(result, new Result(), ResultReader.OfFramesWith(include));
    }

    /// <summary>
    /// Runs the network alone, on inputs by position. Whatever the task, this gives <see cref="Result.Tensors"/>.
    /// </summary>
    public Result RunTensors(IEnumerable<Tensor> inputs, long tag = 0)
    {
        Tensor[] all = [.. Require.NotNull(inputs, nameof(inputs))];
        ResultReader reader = Reader;
        var pins = new PinnedPlane[all.Length];
        IntPtr result;
        try
        {
            fixed (sconce_tensor* natives = new sconce_tensor[all.Length])
            {
                for (int i = 0; i < all.Length; i++) pins[i] = Require.NotNull(all[i], nameof(inputs)).Pin(natives + i);
                Imports.sconce_run_tensors(Handle, natives, (uint)all.Length, (ulong)tag, out result).Check(tag);
            }
        }
        finally
        {
            foreach (PinnedPlane pin in pins) pin.Dispose();
        }

        return reader.Take(result, new Result(), ResultParts.Tensors);
    }

    /// <summary>Starts an image without end, for a model whose recipe has <c>"fit": "tile"</c>.</summary>
    /// <param name="firstRow">The number of the first strip's top row, such as an encoder's count.</param>
    /// <param name="include">As <see cref="RunOptions.Include"/>, for each of its results.</param>
    public Web OpenWeb(long firstRow = 0, ResultParts include = ResultParts.None) => new(this, firstRow, include);

    private Result Fill(in CameraFrame frame, Result result, RunOptions? options)
    {
        ResultReader reader = Reader;
        var settings = new RunSettings(options);
        return reader.Take(RunAndWait(frame, settings), result, settings.Asked, settings.Skipped);
    }

    private IntPtr RunAndWait(in CameraFrame frame, in RunSettings settings)
    {
        using var pinned = new PinnedFrame(AsItReads(frame), out sconce_frame native);
        IntPtr request, result;
        if (settings.Deadline is null && settings.Flags == 0)
        {
            Imports.sconce_run(Handle, &native, out result).Check(frame.Tag);
            return result;
        }

        sconce_submission submission = settings.ToSubmission();
        Imports.sconce_submit(Handle, &native, &submission, &request).Check(frame.Tag);
        try
        {
            Imports.sconce_wait(request, Imports.WaitForever, out result).Check(frame.Tag);
            return result;
        }
        finally
        {
            Imports.sconce_release(request);
        }
    }

    private Task<T> Start<T>(
        in CameraFrame frame, RunOptions? options, Func<IntPtr, ResultReader, RunSettings, T> take,
        CancellationToken token)
    {
        frame.RequirePixels();
        var run = new PendingRun<T>(this, new RunSettings(options), take, token);
        _pending[run] = run.Task;
        run.Start(frame);
        return run.Task;
    }
}
