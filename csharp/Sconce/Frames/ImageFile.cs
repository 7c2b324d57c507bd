using System;
using Sconce.Interop;

namespace Sconce;

/// <summary>An image file that may hold several frames, as DICOM and TIFF can.</summary>
public sealed class ImageFile : IDisposable
{
    private readonly ImageHandle _handle;
    private readonly DecodeOptions _options;

    /// <summary>Opens the file, and decodes no frame yet.</summary>
    /// <exception cref="SconceFileException">It cannot be read.</exception>
    /// <exception cref="InvalidImageException">It is no image.</exception>
    public ImageFile(string path, DecodeOptions options = DecodeOptions.None)
    {
        _handle = FrontLibrary.Instance.OpenImage(Utf8.Encode(path, nameof(path)), options, out uint count);
        _options = options;
        Count = (int)count;
    }

    /// <summary>The number of frames.</summary>
    public int Count { get; }

    /// <summary>Decodes one of them, counted from 0. Its pixels outlive the file.</summary>
    /// <remarks>As with <see cref="CameraFrame.FromFile"/>, the frame carries any exception.</remarks>
    public unsafe CameraFrame Decode(int index)
    {
        try
        {
            Require.Index(index, Count, nameof(index));
            var found = new sconce_frame { struct_size = (uint)sizeof(sconce_frame) };
            Imports.sconce_image_decode(_handle, (uint)index, out BufferHandle buffer, &found).Check();
            using BufferHandle held = buffer;
            var frame = CameraFrame.CopyOf(found);
            return new CameraFrame(frame, new SourceFile(null, _options, frame));
        }
#pragma warning disable CA1031 // The frame carries the exception to the call that uses it.
        catch (Exception fault)
#pragma warning restore CA1031
        {
            return new CameraFrame(fault);
        }
    }

    /// <summary>Lets go of the file.</summary>
    public void Dispose() => _handle.Dispose();
}
