using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>How one frame is run. A call reads it once, so it may be shared and reused.</summary>
public sealed class RunOptions
{
    /// <summary>
    /// How long after the call the answer is still of use, up to 24 days, or null for ever. Then the frame ends with
    /// <see cref="DeadlineExpiredException"/>, whether it waits or runs.
    /// </summary>
    /// <remarks>The call that uses it throws <see cref="ArgumentOutOfRangeException"/> for zero or less.</remarks>
    public TimeSpan? Deadline { get; set; }

    /// <summary>Runs operator by operator, which is slower, and fills <see cref="Result.Operators"/>.</summary>
    public bool Profile { get; set; }

    /// <summary>Fills <see cref="Result.Input"/>, to hold against what Python gives the network.</summary>
    public bool KeepInput { get; set; }

    /// <summary>
    /// Parts that are not copied into the result, such as a large mask of which only the regions matter.
    /// </summary>
    public ResultParts Skip { get; set; }

    /// <summary>
    /// Parts that are copied only on request: <see cref="ResultParts.Shapes"/>, <see cref="ResultParts.StageMasks"/>
    /// and <see cref="ResultParts.Json"/>.
    /// </summary>
    public ResultParts Include { get; set; }
}

/// <summary><see cref="RunOptions"/> as they were at the call.</summary>
internal readonly struct RunSettings(RunOptions? options)
{
    public TimeSpan? Deadline { get; } = Checked(options?.Deadline);

    public ResultParts Skipped { get; } = options?.Skip ?? ResultParts.None;

    public ResultParts Included { get; } = options?.Include ?? ResultParts.None;

    public SubmitFlags Flags { get; } =
        (options?.Profile == true ? SubmitFlags.Profile : 0) | (options?.KeepInput == true ? SubmitFlags.KeepInput : 0);

    public ResultParts Asked => ResultReader.OfFramesWith(Included)
        | ((Flags & SubmitFlags.Profile) != 0 ? ResultParts.Operators : 0)
        | ((Flags & SubmitFlags.KeepInput) != 0 ? ResultParts.Input : 0);

    /// <summary>To C, a deadline of 0 is none.</summary>
    public unsafe sconce_submission ToSubmission() => new()
    {
        struct_size = (uint)sizeof(sconce_submission),
        flags = Flags,
        deadline_us = Deadline is { } deadline ? (ulong)Math.Max(1, deadline.Ticks / 10) : 0,
    };

    /// <summary>Here and not in the setter, which would throw before a reused result is emptied.</summary>
    private static TimeSpan? Checked(TimeSpan? deadline) =>
        deadline <= TimeSpan.Zero || deadline?.TotalMilliseconds > int.MaxValue
            ? throw new ArgumentOutOfRangeException(
                nameof(deadline), deadline, "A deadline is above zero and at most 24 days.")
            : deadline;
}
