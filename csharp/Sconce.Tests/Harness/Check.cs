namespace Sconce.Tests;

/// <summary>Assertions.</summary>
internal static class Check
{
    /// <summary>Only a failure takes this long.</summary>
    private static readonly TimeSpan TimeLimit = TimeSpan.FromSeconds(60);

    public static void That(bool condition, string claim)
    {
        if (!condition) throw new InvalidOperationException("It is not true that " + claim);
    }

    public static void Equal<T>(T expected, T found) =>
        That(EqualityComparer<T>.Default.Equals(expected, found), $"{found} is {expected}");

    public static void Near(double expected, double found) =>
        That(Math.Abs(expected - found) < 1e-6, $"{found} is {expected}");

    public static void Same<T>(IEnumerable<T> expected, IEnumerable<T> found)
    {
        T[] left = [.. expected], right = [.. found];
        if (!left.SequenceEqual(right)) That(false, $"[{string.Join(", ", right)}] is [{string.Join(", ", left)}]");
    }

    public static void Mentions(string part, string? text) =>
        That(text?.Contains(part) == true, $"\"{text}\" has \"{part}\"");

    /// <summary>Exactly that type.</summary>
    public static T Throws<T>(Action action)
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T error) when (error.GetType() == typeof(T))
        {
            return error;
        }

        throw new InvalidOperationException($"No {typeof(T).Name} was thrown");
    }

    public static T Fails<T>(Task task)
        where T : Exception => Throws<T>(() => Ended(task).GetAwaiter().GetResult());

    public static T Gives<T>(Task<T> task) => Ended(task).GetAwaiter().GetResult();

    public static T Ended<T>(T task)
        where T : Task
    {
        That(Task.WaitAny([task], TimeLimit) == 0, "the task ended");
        return task;
    }

    public static void Eventually(Func<bool> condition, string claim) =>
        That(SpinWait.SpinUntil(condition, TimeLimit), claim);
}
