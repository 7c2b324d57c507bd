namespace Sconce;

/// <summary>All of a frame but its pixels and their layout.</summary>
internal struct FrameSettings
{
    public long Tag;
    public FrameRect Region;
    public int Bits;
    public PixelSize PixelSize;
    public string? Camera;

    /// <summary>That name as UTF-8.</summary>
    public byte[]? CameraText;

    /// <summary>A boxed <see cref="CameraFrame"/>.</summary>
    public object? Reference;
}
