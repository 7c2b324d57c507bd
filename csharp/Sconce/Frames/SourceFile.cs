using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Sconce;

/// <summary>The file behind a decoded frame, for a model whose training decoded files in another way.</summary>
/// <remarks>A codec's own grey and a DICOM window do not follow from the pixels, so it is read again.</remarks>
internal sealed class SourceFile
{
    private static volatile DecodeOptions s_expected;

    private readonly Dictionary<DecodeOptions, CameraFrame> _forms = [];
    private readonly string? _path;
    private readonly DecodeOptions _options, _possible;
    private readonly CameraFrame _frame;

    /// <summary>Without a path, the frame is one of several, and cannot be read again.</summary>
    public SourceFile(string? path, DecodeOptions options, in CameraFrame frame)
    {
        _path = path is null ? null : Path.GetFullPath(path);
        _options = options;
        _frame = frame;
        bool isColor = (int)frame.Format >> 24 != 1;
        _possible = (isColor ? DecodeOptions.Gray | DecodeOptions.Window : DecodeOptions.Window) & ~options;
        DecodeOptions likely = s_expected & _possible;
        if (_path is not null && likely != 0) _forms[likely] = CameraFrame.Decode(_path, options | likely);
    }

    /// <summary>From now on that form is decoded at once too, so that a file may change or go afterwards.</summary>
    public static void Expect(DecodeOptions options) => s_expected |= options;

    /// <summary>Null if those options change nothing.</summary>
    public CameraFrame? DecodedWith(DecodeOptions options)
    {
        DecodeOptions missing = options & _possible;
        if (missing == 0) return null;
        lock (_forms)
            return _forms.TryGetValue(missing, out CameraFrame form) ? form : _forms[missing] = DecodeLate(missing);
    }

    /// <summary>The file may hold another part by now.</summary>
    private CameraFrame DecodeLate(DecodeOptions missing)
    {
        string wanted = $"{nameof(DecodeOptions)}.{missing}";
        if (_path is null) throw new InvalidFrameException($"this model needs the {nameof(ImageFile)} with {wanted}");
        CameraFrame form = CameraFrame.Decode(_path, _options | missing);
        if (CameraFrame.Decode(_path, _options).ToArray().SequenceEqual(_frame.ToArray())) return form;
        throw new SconceFileException(
            $"{_path} has changed since it was read, and this model reads files in another way. "
                + $"Open the model first, or read the file with {wanted}");
    }
}
