using System;
using System.Threading;
using System.Threading.Tasks;
using Sconce.Interop;

namespace Sconce;

#pragma warning disable CA1031 // Whatever goes wrong belongs in the task.

/// <summary>One asynchronous frame, from the call to its task's end. It is submitted during the call.</summary>
/// <remarks>
/// The task is completed on the thread pool, or before anyone can await it. So no continuation runs on Sconce's
/// threads.
/// </remarks>
internal abstract unsafe class PendingRun(Model model, RunSettings settings, CancellationToken token)
{
    private static int s_unfinished;

    private readonly ResultReader _reader = model.Reader;
    private CancellationTokenRegistration _registration;
    private long _tag, _pixels;
    private IntPtr _request;
    private int _submitting, _cancelled;

    /// <summary>The call and the end each need the request, and either may come last.</summary>
    private int _requestUsers = 2;

    /// <summary>The frames of all models that have been started, and whose tasks are still to be ended.</summary>
    public static int Unfinished => Volatile.Read(ref s_unfinished);

    public void Start(in CameraFrame frame)
    {
        _tag = frame.Tag;
        _pixels = (long)frame.Width * frame.Height;
        Interlocked.Increment(ref s_unfinished);
        IntPtr result = IntPtr.Zero;
        Exception? error = null;
        try
        {
            // First, so that it is in place before anything can end the frame.
            _registration = token.Register(static run => ((PendingRun)run!).Cancel(), this);
            bool poolIsBehind = model.HandOver.IsFull && !token.IsCancellationRequested;
            if (poolIsBehind && !model.HandOver.Blocks) throw model.HandOver.TurnAway(_tag);
            Submit(frame, withCallback: !poolIsBehind);
            if (!poolIsBehind) return;
            Imports.sconce_wait(_request, Imports.WaitForever, out result).Check(_tag);
        }
        catch (Exception caught)
        {
            error = caught;
        }
        finally
        {
            LetGoOfRequest();
        }

        Finish(result, error);
    }

    /// <summary>On Sconce's callback thread, which all models share.</summary>
    public void Completed(SconceStatus status, IntPtr result, string message)
    {
        model.HandOver.Add(_pixels);
        ThreadPool.UnsafeQueueUserWorkItem(
            _ =>
            {
                model.HandOver.Remove(_pixels);
                Finish(result, status == SconceStatus.Ok ? null : status.ToException(message, _tag));
            },
            null);
    }

    /// <summary>sconce_submit writes the handle before it waits for room, so this ends that wait too.</summary>
    public void Cancel()
    {
        Interlocked.Exchange(ref _cancelled, 1);
        SpinWait.SpinUntil(() => Volatile.Read(ref _submitting) == 0 || Volatile.Read(ref _request) != IntPtr.Zero);
        IntPtr request = Volatile.Read(ref _request);
        if (request != IntPtr.Zero) Imports.sconce_cancel(request);
    }

    /// <summary>Takes over <paramref name="result"/>.</summary>
    protected abstract void SetResult(IntPtr result, ResultReader reader, RunSettings settings);

    protected abstract void SetException(Exception error);

    protected abstract void SetCanceled(CancellationToken token);

    private void Submit(in CameraFrame frame, bool withCallback)
    {
        using var pinned = new PinnedFrame(model.AsItReads(frame), out sconce_frame native);
        sconce_submission submission = settings.ToSubmission();
        submission.flags |= SubmitFlags.Backlog;
        try
        {
            if (withCallback)
            {
                submission.callback = Completions.Callback;
                submission.user = Completions.Expect(this);
            }

            // Either this sees that it is cancelled, or Cancel sees that a handle is about to come.
            Interlocked.Exchange(ref _submitting, 1);
            if (Volatile.Read(ref _cancelled) != 0) throw SconceStatus.Cancelled.ToException("it was cancelled");
            fixed (IntPtr* request = &_request)
                Imports.sconce_submit(model.Handle, &native, &submission, request).Check(_tag);
        }
        catch
        {
            if (submission.user != IntPtr.Zero) Completions.Forget(submission.user);
            throw;
        }
        finally
        {
            Volatile.Write(ref _submitting, 0);
        }
    }

    private void LetGoOfRequest()
    {
        if (Interlocked.Decrement(ref _requestUsers) > 0) return;
        IntPtr request = Interlocked.Exchange(ref _request, IntPtr.Zero);
        if (request != IntPtr.Zero) Imports.sconce_release(request);
    }

    private void Finish(IntPtr result, Exception? error)
    {
        _registration.Dispose();
        LetGoOfRequest();
        Interlocked.Decrement(ref s_unfinished);
        try
        {
            if (error is null) SetResult(result, _reader, settings);
            else if (error is ObjectDisposedException && token.IsCancellationRequested) SetCanceled(token);
            else SetException(error);
        }
        catch (Exception reading)
        {
            SetException(reading);
        }

        model.Forget(this);
    }
}

/// <summary>A pending frame and its task. <paramref name="take"/> takes over the native result.</summary>
internal sealed class PendingRun<T>(
    Model model, RunSettings settings, Func<IntPtr, ResultReader, RunSettings, T> take, CancellationToken token)
    : PendingRun(model, settings, token)
{
    private readonly TaskCompletionSource<T> _source = new();

    public Task<T> Task => _source.Task;

    protected override void SetResult(IntPtr result, ResultReader reader, RunSettings settings) =>
        _source.SetResult(take(result, reader, settings));

    protected override void SetException(Exception error) => _source.TrySetException(error);

    protected override void SetCanceled(CancellationToken token) => _source.TrySetCanceled(token);
}
