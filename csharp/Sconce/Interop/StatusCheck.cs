using System;

namespace Sconce.Interop;

/// <summary>The one place where a status becomes an exception.</summary>
internal static unsafe class StatusCheck
{
    /// <summary>The message belongs to the thread, so this must come straight after the call.</summary>
    public static void Check(this SconceStatus status, long? tag = null)
    {
        if (status != SconceStatus.Ok) throw status.ToException(LastError(), tag);
    }

    public static string LastError() => Utf8.Decode(Imports.sconce_last_error());

    public static Exception ToException(this SconceStatus status, string message, long? tag = null)
    {
        Exception error = status switch
        {
            SconceStatus.Argument or SconceStatus.BufferTooSmall => new ArgumentException(message),
            SconceStatus.Cancelled when tag is { } ended => new FrameCancelledException(message, ended),
            // A handle of ours is stale only once it is disposed. Tokens are dealt with before this.
            SconceStatus.Handle or SconceStatus.Cancelled => new ObjectDisposedException(nameof(Model), message),
            SconceStatus.Timeout => new TimeoutException(message),
            SconceStatus.Option => new InvalidOptionException(message),
            SconceStatus.Frame => new InvalidFrameException(message),
            SconceStatus.File => new SconceFileException(message),
            SconceStatus.Image => new InvalidImageException(message),
            SconceStatus.Model => new InvalidModelException(message),
            SconceStatus.Recipe => new RecipeException(message),
            SconceStatus.Device => new DeviceException(message),
            SconceStatus.DeviceLost => new DeviceLostException(message),
            SconceStatus.OutOfMemory => new SconceOutOfMemoryException(message),
            SconceStatus.Inference => new InferenceException(message),
            SconceStatus.NotComputed => new NotComputedException(message),
            SconceStatus.QueueFull => new QueueFullException(message),
            SconceStatus.Dropped => new FrameDroppedException(message),
            SconceStatus.Expired => new DeadlineExpiredException(message),
            SconceStatus.Engine => new EngineLoadException(message),
            SconceStatus.SelfCheck => new SelfCheckException(message),
            SconceStatus.WorkerCrashed or SconceStatus.WorkerKilled or SconceStatus.WorkerHung =>
                new WorkerLostException(status, message),
            SconceStatus.Unavailable => new ModelUnavailableException(message),
            _ => new SconceException(status, message),
        };
        if (error is SconceException ours) ours.Tag = tag;
        return error;
    }
}
