using System;
#if !NET
using System.Runtime.Serialization;
#endif

namespace Sconce;

/// <summary>A frame was ended without a result, because its model was disposed or a drain ran out of time.</summary>
[Serializable]
public sealed class FrameCancelledException : ObjectDisposedException
{
    /// <summary>Creates one for the frame with that tag.</summary>
    public FrameCancelledException(string message, long tag) : base(nameof(Model), message) => Tag = tag;

#if !NET
    private FrameCancelledException(SerializationInfo info, StreamingContext context) : base(info, context) =>
        Tag = info.GetInt64(nameof(Tag));
#endif

    /// <summary>The <see cref="CameraFrame.Tag"/> of the part that was not inspected.</summary>
    public long Tag { get; }

#if !NET
    /// <inheritdoc/>
    public override void GetObjectData(SerializationInfo info, StreamingContext context)
    {
        base.GetObjectData(info, context);
        info.AddValue(nameof(Tag), Tag);
    }
#endif
}
