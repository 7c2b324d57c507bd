using System.IO;
using System.Linq;

namespace Sconce;

/// <summary>The file behind a decoded colour frame, for a model whose files Python reads as grey.</summary>
/// <remarks>A codec's own grey is not the grey of its colours, so the file itself must be decoded again.</remarks>
internal sealed class ColorFile
{
    private static volatile bool s_grayIsUsed;

    private readonly object _gate = new();
    private readonly string _path;
    private readonly DecodeOptions _options;
    private readonly CameraFrame _color;
    private CameraFrame? _gray;

    public ColorFile(string path, DecodeOptions options, in CameraFrame color)
    {
        _path = Path.GetFullPath(path);
        _options = options;
        _color = color;
        if (s_grayIsUsed) _gray = CameraFrame.Decode(_path, options | DecodeOptions.Gray);
    }

    public CameraFrame Gray
    {
        get
        {
            lock (_gate) return _gray ??= DecodeLate();
        }
    }

    /// <summary>From now on both forms are decoded at once, so that a file may change or go afterwards.</summary>
    public static void ExpectGrayModels() => s_grayIsUsed = true;

    /// <summary>The file may hold another part by now.</summary>
    private CameraFrame DecodeLate()
    {
        CameraFrame gray = CameraFrame.Decode(_path, _options | DecodeOptions.Gray);
        if (CameraFrame.Decode(_path, _options).ToArray().SequenceEqual(_color.ToArray())) return gray;
        throw new SconceFileException(
            $"{_path} has changed since it was read in colour, and this model reads files as grey. "
                + $"Open the model first, or read the file with {nameof(DecodeOptions)}.{nameof(DecodeOptions.Gray)}");
    }
}
