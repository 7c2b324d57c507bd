using Sconce.Interop;

namespace Sconce;

/// <summary>What the model's rules make of a frame. A value that was never set is no pass.</summary>
public enum Verdict
{
    /// <summary>It broke a rule, and <see cref="Result.Reasons"/> says how.</summary>
    Fail = 0,

    /// <summary>It broke none.</summary>
    Pass = 1,
}

/// <summary>One way in which a frame broke a rule.</summary>
public readonly record struct Reason
{
    internal unsafe Reason(in sconce_reason reason)
    {
        Rule = (int)reason.rule;
        Name = Utf8.Decode(reason.name);
        Text = Utf8.Decode(reason.text);
        Item = ItemKey.Of(reason.list, reason.index);
    }

    /// <summary>The rule's place among the rules, from 0.</summary>
    public int Rule { get; }

    /// <summary>The rule's name.</summary>
    public string Name { get; }

    /// <summary>What was found, and what is allowed.</summary>
    public string Text { get; }

    /// <summary>The item at fault, or null where no single one is.</summary>
    public ItemKey? Item { get; }

    /// <inheritdoc/>
    public override string ToString() => $"{Name}: {Text}";
}
