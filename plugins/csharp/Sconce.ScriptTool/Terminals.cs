using System;
using System.Globalization;
using System.Linq;
using System.Reflection;

namespace Sconce.ScriptTool;

/// <summary>Values that are properties, and that a host which wires its tools by name can reach by that too.</summary>
public abstract class Terminals
{
    /// <summary>A value that is set is converted to the property's type, whatever the culture.</summary>
    /// <exception cref="ArgumentException">There is no such name, or it is an output.</exception>
    public object? this[string name]
    {
        get => Find(name).GetValue(this);
        set
        {
            try
            {
                Set(Find(name), value);
            }
            catch (SystemException error)
            {
                Refused?.Invoke(error);
                throw;
            }
        }
    }

    /// <summary>The script then never comes to its run, and the host may still read the outputs.</summary>
    internal Action<Exception>? Refused { get; set; }

    /// <summary>Every name.</summary>
    public string[] GetNames() => [.. Properties().Select(property => property.Name)];

    private void Set(PropertyInfo property, object? value)
    {
        if (property.GetSetMethod() is null) throw new ArgumentException($"{property.Name} is an output.");
        Type type = property.PropertyType;
        bool suits = value is null || type.IsInstanceOfType(value);
        property.SetValue(this, suits ? value : Convert.ChangeType(value, type, CultureInfo.InvariantCulture));
    }

    private PropertyInfo[] Properties() =>
        GetType().GetProperties(BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly);

    private PropertyInfo Find(string name) =>
        Array.Find(Properties(), property => property.Name == name)
            ?? throw new ArgumentException($"There is no {name}, only {string.Join(", ", GetNames())}.", nameof(name));
}
