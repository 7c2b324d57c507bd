using System;
using System.Globalization;

namespace Sconce;

/// <summary>Argument checks, for what C could not tell from a valid value.</summary>
internal static class Require
{
    public static T NotNull<T>(T? value, string name)
        where T : class => value ?? throw new ArgumentNullException(name);

    public static IntPtr NotZero(IntPtr address, string name) =>
        address != IntPtr.Zero ? address : throw new ArgumentNullException(name);

    public static void InRange(long value, long lowest, long highest, string name)
    {
        if (RangeFault(value, lowest, highest, name) is { } fault) throw fault;
    }

    /// <summary>The same check, for a frame that carries its fault. Null if there is none.</summary>
    public static Exception? RangeFault(long value, long lowest, long highest, string name) =>
        value < lowest || value > highest ? OutOfRange(value, lowest, highest, name) : null;

    public static void Index(int index, int count, string name) => InRange(index, 0, count - 1, name);

    private static ArgumentOutOfRangeException OutOfRange(long value, long lowest, long highest, string name)
    {
        string rule = highest < lowest ? "There are none."
            : highest is int.MaxValue or long.MaxValue ? "It must be at least {0}."
            : "It must be from {0} to {1}.";
        return new(name, value, string.Format(CultureInfo.InvariantCulture, rule, lowest, highest));
    }
}
