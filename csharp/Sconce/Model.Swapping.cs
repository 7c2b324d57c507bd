using System;
using System.Threading;
using System.Threading.Tasks;
using Sconce.Interop;

namespace Sconce;

#pragma warning disable CA1031 // Once the new model serves, an exception would tell the caller that the old one does.

public sealed partial class Model
{
    private readonly object _swapping = new();

    /// <summary>Raised after a swap has succeeded, on the thread that made it.</summary>
    /// <remarks>
    /// What a handler throws goes to <see cref="SconceLog.Logged"/> as an error, and stops neither the swap nor the
    /// other handlers. Frames already reach the new model, so give the new rules to the swap, and not in a handler.
    /// </remarks>
    public event EventHandler<ModelSwappedEventArgs>? Swapped;

    /// <summary>
    /// Changes the model, the recipe and the rules together, while frames flow. No frame is lost or overtaken.
    /// </summary>
    /// <remarks>
    /// A frame keeps the model and rules that were in force when its call began. An earlier recipe file or earlier
    /// live rules stay only for a model that brings none of its own.
    /// </remarks>
    /// <exception cref="SconceException">Nothing has changed. After any exception the old model serves.</exception>
    public void Swap(Product product) => Replace(Require.NotNull(product, nameof(product)).Swapping());

    /// <inheritdoc cref="Swap(Product)"/>
    /// <param name="path">The new model's file. It is loaded, checked and warmed first.</param>
    /// <param name="changes">Options to change. Those that are not set stay in force.</param>
    public void Swap(string path, ModelOptions? changes = null) => Swap(new Product(path) { Options = changes });

    /// <inheritdoc cref="Swap(Product)"/>
    /// <param name="bytes">The new model's whole file. The bytes are free again on return.</param>
    /// <param name="changes">Options to change. Those that are not set stay in force.</param>
    /// <param name="recipeJson">A recipe in place of the embedded one.</param>
    public void Swap(byte[] bytes, ModelOptions? changes = null, string? recipeJson = null) =>
        Swap(new Product(bytes) { Options = changes, RecipeJson = recipeJson });

    /// <summary>
    /// Swaps on a thread of its own, since that takes seconds. The token counts only until the swap begins.
    /// </summary>
    public Task SwapAsync(Product product, CancellationToken cancellationToken = default)
    {
        Action<ModelHandle> swap = Require.NotNull(product, nameof(product)).Swapping();
        return Task.Factory.StartNew(
            () => Replace(swap), cancellationToken, TaskCreationOptions.LongRunning, TaskScheduler.Default);
    }

    /// <inheritdoc cref="SwapAsync(Product, CancellationToken)"/>
    public Task SwapAsync(string path, ModelOptions? changes = null, CancellationToken cancellationToken = default) =>
        SwapAsync(new Product(path) { Options = changes }, cancellationToken);

    private void Replace(Action<ModelHandle> swap)
    {
        ModelSwappedEventArgs change;
        lock (_swapping)
        {
            ModelDescription previous = Description;
            var nextReader = new ResultReader();
            _reader.Retire();
            _description = null;
            try
            {
                swap(Handle);
            }
            catch
            {
                _description = previous;
                throw;
            }
            finally
            {
                _reader = nextReader;
            }

            try
            {
                change = new ModelSwappedEventArgs(previous, _description = Describe());
            }
            catch (Exception error)
            {
                SconceLog.Report("the model was swapped, but Swapped cannot be raised", error);
                return;
            }
        }

        foreach (Delegate handler in Swapped?.GetInvocationList() ?? [])
        {
            try
            {
                ((EventHandler<ModelSwappedEventArgs>)handler)(this, change);
            }
            catch (Exception error)
            {
                SconceLog.Report("the model was swapped, and then a handler of Swapped threw", error);
            }
        }
    }
}
