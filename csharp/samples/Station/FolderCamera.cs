using System;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Sconce;

namespace Station;

/// <summary>
/// Plays a folder's images round and round. A real camera's frame would be <c>CameraFrame.FromBuffer</c>.
/// </summary>
internal sealed class FolderCamera
{
    private static readonly TimeSpan Interval = TimeSpan.FromMilliseconds(700);
    private static readonly string[] Extensions = [".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"];

    private readonly string[] _files;
    private long _triggers;

    public FolderCamera(string folder)
    {
        _files = [.. Directory.GetFiles(folder)
            .Where(file => Extensions.Contains(Path.GetExtension(file), StringComparer.OrdinalIgnoreCase))
            .OrderBy(file => file, StringComparer.Ordinal)];
        if (_files.Length == 0) throw new IOException($"There are no images in {folder}.");
    }

    /// <summary>Waits for the next part, and gives its number.</summary>
    public async Task<long> TriggerAsync(CancellationToken token)
    {
        await Task.Delay(Interval, token).ConfigureAwait(false);
        return ++_triggers;
    }

    public string NameOf(long part) => Path.GetFileName(FileOf(part));

    public CameraFrame Grab(long part) => CameraFrame.FromFile(FileOf(part)).WithTag(part);

    private string FileOf(long part) => _files[(part - 1) % _files.Length];
}
