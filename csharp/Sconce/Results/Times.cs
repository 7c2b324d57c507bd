using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>Where one frame's time went. Frames that ran as a batch share the four stages' times.</summary>
public readonly record struct StageTimes
{
    internal StageTimes(in sconce_result_info info)
    {
        Queue = FromMilliseconds(info.queue_ms);
        Upload = FromMilliseconds(info.upload_ms);
        Preprocess = FromMilliseconds(info.preprocess_ms);
        Network = FromMilliseconds(info.network_ms);
        Postprocess = FromMilliseconds(info.postprocess_ms);
        Total = FromMilliseconds(info.total_ms);
    }

    /// <summary>Waiting in the model's queue for a lane.</summary>
    public TimeSpan Queue { get; }

    /// <summary>Copying the pixels to the GPU.</summary>
    public TimeSpan Upload { get; }

    /// <summary>From pixels to the input tensor.</summary>
    public TimeSpan Preprocess { get; }

    /// <summary>The network itself.</summary>
    public TimeSpan Network { get; }

    /// <summary>From the output tensors to the result.</summary>
    public TimeSpan Postprocess { get; }

    /// <summary>From the native call to its result.</summary>
    public TimeSpan Total { get; }

    /// <summary>.NET Framework's own rounds to whole milliseconds.</summary>
    internal static TimeSpan FromMilliseconds(double time) => new((long)(time * TimeSpan.TicksPerMillisecond + 0.5));
}

/// <summary>The time that one kind of operator took in a profiled frame.</summary>
public readonly record struct OperatorTime
{
    internal OperatorTime(in sconce_operator_time time, string name)
    {
        Name = name;
        Calls = (int)time.calls;
        Total = StageTimes.FromMilliseconds(time.total_ms);
    }

    /// <summary>LibTorch's name for it.</summary>
    public string Name { get; }

    /// <summary>How often it ran.</summary>
    public int Calls { get; }

    /// <summary>The time of all those calls.</summary>
    public TimeSpan Total { get; }
}
