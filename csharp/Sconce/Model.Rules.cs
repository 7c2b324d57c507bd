using Sconce.Interop;

namespace Sconce;

public sealed unsafe partial class Model
{
    /// <summary>
    /// Replaces the rules for pass or fail, without a reload. They hold for the frames whose calls begin from now on.
    /// At a swap they stay only if the new model brings no rules of its own.
    /// </summary>
    /// <param name="json">What a recipe has under <c>"rules"</c>.</param>
    /// <returns>Their <see cref="Result.RulesRevision"/>, which stays if they are the same as before.</returns>
    /// <exception cref="RecipeException">They are wrong, or one could never fire. Nothing has changed.</exception>
    public long SetRules(string json) => ReplaceRules(Utf8.Encode(json, nameof(json)));

    /// <summary>Brings back the recipe's own rules.</summary>
    /// <returns>Their revision, or 0 if it has none.</returns>
    public long ResetRules() => ReplaceRules(null);

    /// <summary>The JSON of the rules in force, or null if there are none.</summary>
    public string? GetRules()
    {
        string json = Utf8.Fetch((byte* text, ulong capacity, out ulong needed) =>
            Imports.sconce_get_rules(Handle, text, capacity, out needed));
        return json == "null" ? null : json;
    }

    private long ReplaceRules(byte[]? json)
    {
        Imports.sconce_set_rules(Handle, json, out ulong revision).Check();
        return (long)revision;
    }
}
