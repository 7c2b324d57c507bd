namespace Sconce;

/// <summary>The native library's status codes. Later versions may add to them.</summary>
public enum SconceStatus
{
    /// <summary>The call succeeded.</summary>
    Ok = 0,

    /// <summary>An argument is out of range. Thrown as <see cref="System.ArgumentException"/>.</summary>
    Argument = 1,

    /// <summary>The object is disposed. Thrown as <see cref="System.ObjectDisposedException"/>.</summary>
    Handle = 2,

    /// <summary>An option is unknown, or its value is not allowed.</summary>
    Option = 3,

    /// <summary>The frame's format, size, stride or region is wrong.</summary>
    Frame = 4,

    /// <summary>A file cannot be read or written.</summary>
    File = 5,

    /// <summary>Encoded bytes cannot be decoded.</summary>
    Image = 6,

    /// <summary>The file is not a model that can run.</summary>
    Model = 7,

    /// <summary>The recipe is missing, malformed, or at odds with the model.</summary>
    Recipe = 8,

    /// <summary>There is no such GPU, or it does not work.</summary>
    Device = 9,

    /// <summary>The CUDA context is spoilt.</summary>
    DeviceLost = 10,

    /// <summary>A limit was reached, or the memory itself ran out.</summary>
    OutOfMemory = 11,

    /// <summary>The network raised an error, or gave NaN.</summary>
    Inference = 12,

    /// <summary>The result does not hold what was asked for.</summary>
    NotComputed = 13,

    /// <summary>The target is too small. Thrown as <see cref="System.ArgumentException"/>.</summary>
    BufferTooSmall = 14,

    /// <summary>The frame was refused.</summary>
    QueueFull = 15,

    /// <summary>The frame was pushed out by a newer one.</summary>
    Dropped = 16,

    /// <summary>The frame's deadline passed.</summary>
    Expired = 17,

    /// <summary>The frame was cancelled by its token, or because its model was disposed.</summary>
    Cancelled = 18,

    /// <summary>A wait gave up, and the request goes on.</summary>
    Timeout = 19,

    /// <summary>A native library is missing or cannot be loaded.</summary>
    Engine = 20,

    /// <summary>This build cannot do that.</summary>
    Unsupported = 21,

    /// <summary>A fault in Sconce itself.</summary>
    Internal = 22,

    /// <summary>The model's golden sample does not give Python's answer.</summary>
    SelfCheck = 23,

    /// <summary>The worker crashed.</summary>
    WorkerCrashed = 24,

    /// <summary>The worker was killed from outside.</summary>
    WorkerKilled = 25,

    /// <summary>Sconce ended the worker at a watchdog limit.</summary>
    WorkerHung = 26,

    /// <summary>The worker keeps dying, or cannot load the model again.</summary>
    Unavailable = 27,
}
