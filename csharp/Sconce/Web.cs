using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>An image without end that arrives in strips, for a model whose recipe has <c>"fit": "tile"</c>.</summary>
/// <remarks>
/// Its results list the regions or boxes that the whole image would give, each once, as soon as no later row can
/// change it. Read their <c>Row</c>, which is exact however long the web is. A web is good only if all its results
/// pass, that of the flush included.
/// </remarks>
#pragma warning disable CA1724 // System.Web is a namespace, which no using directive brings in under this name.
public sealed unsafe class Web : IDisposable
#pragma warning restore CA1724
{
    private const ResultParts Listed = ResultParts.Regions | ResultParts.Boxes | ResultParts.Millimeters
        | ResultParts.AnomalyScore | ResultParts.Verdict | ResultParts.Reasons;

    private readonly WebHandle _handle;
    private readonly Model _model;
    private readonly ResultParts _asked;

    /// <summary>The model may be swapped under a web, so this one remembers nothing.</summary>
    private readonly ResultReader _reader = new();

    internal Web(Model model, long firstRow, ResultParts include)
    {
        Require.InRange(firstRow, 0, long.MaxValue, nameof(firstRow));
        Imports.sconce_web_open(model.Handle, (ulong)firstRow, out _handle).Check();
        _model = model;
        _asked = Listed | (include & (ResultParts.Shapes | ResultParts.Json));
        _reader.Retire();
    }

    /// <summary>Adds a strip of any height below the last, and gives what is now complete.</summary>
    /// <param name="strip">All have one width and format, and no region of interest.</param>
    /// <exception cref="SconceException">The web is as it was, so the same strip can be pushed again.</exception>
    public Result Push(CameraFrame strip)
    {
        using var pinned = new PinnedFrame(_model.AsItReads(strip), out sconce_frame native);
        Imports.sconce_web_push(_handle, &native, out IntPtr result).Check(strip.Tag);
        return _reader.Take(result, new Result(), _asked);
    }

    /// <summary>
    /// Ends the web, and gives what was still to come. The next push starts another, whose rows are counted on.
    /// </summary>
    /// <exception cref="NotComputedException">No strip has been pushed since the last flush.</exception>
    public Result Flush()
    {
        Imports.sconce_web_flush(_handle, out IntPtr result).Check();
        return _reader.Take(result, new Result(), _asked);
    }

    /// <summary>Lets go of the rows that it still holds. It does not flush them.</summary>
    public void Dispose() => _handle.Dispose();
}
