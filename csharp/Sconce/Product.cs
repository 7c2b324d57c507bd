using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>All that says how one product is inspected, for <see cref="Model.Swap(Product)"/>.</summary>
/// <example>
/// <code>model.Swap(new Product("flange.pt") { RulesJson = rules });</code>
/// </example>
public sealed class Product
{
    private readonly string? _path;
    private readonly byte[]? _bytes;

    /// <summary>A model's file, or a pipeline's.</summary>
    public Product(string path) => _path = Require.NotNull(path, nameof(path));

    /// <summary>A model's whole file. The bytes are free again when the swap has ended.</summary>
    public Product(byte[] bytes) => _bytes = Require.NotNull(bytes, nameof(bytes));

    /// <summary>A recipe in place of the model's own. For a file, use <see cref="ModelOptions.RecipePath"/>.</summary>
    public string? RecipeJson { get; set; }

    /// <summary>Rules in place of the recipe's. For a file, use <see cref="ModelOptions.RulesPath"/>.</summary>
    public string? RulesJson { get; set; }

    /// <summary>Options to change. Those that are not set stay in force.</summary>
    public ModelOptions? Options { get; set; }

    /// <summary>Reads the properties, and gives the native call, which may be made later.</summary>
    internal unsafe Action<ModelHandle> Swapping()
    {
        byte[]? path = Utf8.EncodeOptional(_path, "path");
        byte[]? recipe = Utf8.EncodeOptional(RecipeJson, nameof(RecipeJson));
        byte[]? rules = Utf8.EncodeOptional(RulesJson, nameof(RulesJson));
        byte[] options = new OptionList(Options).Encode();

        // An empty array has no address, and C would read that as no model at all.
        byte[]? bytes = _bytes is { Length: 0 } ? new byte[1] : _bytes;
        return model =>
        {
            fixed (byte* file = bytes, name = path, recipeText = recipe, rulesText = rules, optionsText = options)
            {
                var product = new sconce_product
                {
                    struct_size = (uint)sizeof(sconce_product),
                    size = (ulong)(_bytes?.Length ?? 0),
                    bytes = file,
                    path = name,
                    recipe = recipeText,
                    rules = rulesText,
                    options = optionsText,
                };
                Imports.sconce_swap_product(model, &product).Check();
            }
        };
    }
}
