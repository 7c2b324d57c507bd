using System;
#if !NET
using System.Runtime.Serialization;
#endif

namespace Sconce;

/// <summary>An option is unknown, or its value is not allowed.</summary>
[Serializable]
public sealed class InvalidOptionException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public InvalidOptionException(string message) : base(SconceStatus.Option, message) { }
#if !NET
    private InvalidOptionException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The frame's format, size, stride or region is wrong.</summary>
[Serializable]
public sealed class InvalidFrameException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public InvalidFrameException(string message) : base(SconceStatus.Frame, message) { }
#if !NET
    private InvalidFrameException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>A file cannot be read or written.</summary>
[Serializable]
public sealed class SconceFileException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public SconceFileException(string message) : base(SconceStatus.File, message) { }
#if !NET
    private SconceFileException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>An image file is damaged, cut off, or of a kind that is not read.</summary>
[Serializable]
public sealed class InvalidImageException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public InvalidImageException(string message) : base(SconceStatus.Image, message) { }
#if !NET
    private InvalidImageException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The file is not a model that can run.</summary>
[Serializable]
public sealed class InvalidModelException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public InvalidModelException(string message) : base(SconceStatus.Model, message) { }
#if !NET
    private InvalidModelException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The recipe is missing, malformed, or at odds with the model.</summary>
[Serializable]
public sealed class RecipeException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public RecipeException(string message) : base(SconceStatus.Recipe, message) { }
#if !NET
    private RecipeException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>There is no such GPU, or it does not work.</summary>
[Serializable]
public sealed class DeviceException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public DeviceException(string message) : base(SconceStatus.Device, message) { }
#if !NET
    private DeviceException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The CUDA context is spoilt. A worker restarts by itself; a host has to be restarted.</summary>
[Serializable]
public sealed class DeviceLostException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public DeviceLostException(string message) : base(SconceStatus.DeviceLost, message) { }
#if !NET
    private DeviceLostException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>A limit was reached, or the memory itself ran out. The model stays usable.</summary>
[Serializable]
public sealed class SconceOutOfMemoryException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public SconceOutOfMemoryException(string message) : base(SconceStatus.OutOfMemory, message) { }
#if !NET
    private SconceOutOfMemoryException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The network raised an error or gave NaN. Other frames are not affected.</summary>
[Serializable]
public sealed class InferenceException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public InferenceException(string message) : base(SconceStatus.Inference, message) { }
#if !NET
    private InferenceException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>What was asked for was not computed. This is never another way to say "none found".</summary>
[Serializable]
public sealed class NotComputedException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public NotComputedException(string message) : base(SconceStatus.NotComputed, message) { }
#if !NET
    private NotComputedException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The frame was refused, under <see cref="QueueFullMode.Refuse"/>.</summary>
[Serializable]
public sealed class QueueFullException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public QueueFullException(string message) : base(SconceStatus.QueueFull, message) { }
#if !NET
    private QueueFullException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>A newer frame pushed this one out, under <see cref="QueueFullMode.DropOldest"/>.</summary>
[Serializable]
public sealed class FrameDroppedException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public FrameDroppedException(string message) : base(SconceStatus.Dropped, message) { }
#if !NET
    private FrameDroppedException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The frame's <see cref="RunOptions.Deadline"/> passed.</summary>
[Serializable]
public sealed class DeadlineExpiredException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public DeadlineExpiredException(string message) : base(SconceStatus.Expired, message) { }
#if !NET
    private DeadlineExpiredException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The front library cannot be loaded. The message lists each place, and what was wrong there.</summary>
[Serializable]
public sealed class LibraryLoadException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public LibraryLoadException(string message) : base(SconceStatus.Engine, message) { }
#if !NET
    private LibraryLoadException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The front library is loaded, but the engine is missing or cannot be loaded.</summary>
[Serializable]
public sealed class EngineLoadException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public EngineLoadException(string message) : base(SconceStatus.Engine, message) { }
#if !NET
    private EngineLoadException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The model's golden sample does not give Python's answer.</summary>
[Serializable]
public sealed class SelfCheckException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public SelfCheckException(string message) : base(SconceStatus.SelfCheck, message) { }
#if !NET
    private SelfCheckException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The worker crashed, hung or was killed while it had the frame. It restarts by itself.</summary>
[Serializable]
public sealed class WorkerLostException : SconceException
{
    /// <summary>Creates one with that message. The status says how the worker ended.</summary>
    public WorkerLostException(SconceStatus status, string message) : base(status, message) { }
#if !NET
    private WorkerLostException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}

/// <summary>The frame was not run: the worker keeps dying, or cannot load the model again.</summary>
[Serializable]
public sealed class ModelUnavailableException : SconceException
{
    /// <summary>Creates one with that message.</summary>
    public ModelUnavailableException(string message) : base(SconceStatus.Unavailable, message) { }
#if !NET
    private ModelUnavailableException(SerializationInfo info, StreamingContext context) : base(info, context) { }
#endif
}
