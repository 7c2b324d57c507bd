using System;

namespace Sconce;

/// <summary>How an image file is read.</summary>
[Flags]
public enum DecodeOptions
{
    /// <summary>EXIF orientation is applied.</summary>
    None = 0,

    /// <summary>The pixels stay as they are stored, whatever EXIF says.</summary>
    IgnoreOrientation = 1,

    /// <summary>
    /// Grey, as OpenCV's <c>IMREAD_GRAYSCALE</c> gives it. A model that needs this gets it without the option, which
    /// only saves decoding the colours too.
    /// </summary>
    Gray = 2,

    /// <summary>A DICOM file through its own window, as a viewer shows it.</summary>
    Window = 4,
}
