using System;
using System.Runtime.CompilerServices;
using Sconce.Loading;

namespace Sconce.Interop;

/// <summary>
/// The loaded library, and the calls that take no handle. Every handle comes from here, so no import can be reached
/// before the library is bound.
/// </summary>
/// <remarks>Mono binds an import while it compiles the caller, and for good. So none of these may be inlined.</remarks>
internal sealed unsafe class FrontLibrary
{
    private static readonly object Gate = new();
    private static volatile FrontLibrary? s_loaded;

    private FrontLibrary(string path) => Path = path;

    /// <summary>A search that fails is made again by the next call.</summary>
    public static FrontLibrary Instance => s_loaded ?? Load(null);

    public string Path { get; }

    public static FrontLibrary Load(string? path)
    {
        lock (Gate)
        {
            return s_loaded ??= new FrontLibrary(LibraryLoader.LoadFirst(
                path is null ? LibrarySearch.Candidates() : [new Candidate("as asked", path)]));
        }
    }

#pragma warning disable CA1822 // The instance is the proof that the library is bound.

    [MethodImpl(MethodImplOptions.NoInlining)]
    public string Version() => Utf8.Decode(Imports.sconce_version());

    [MethodImpl(MethodImplOptions.NoInlining)]
    public uint AbiVersion() => Imports.sconce_abi_version();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public string StatusName(SconceStatus status) => Utf8.Decode(Imports.sconce_status_name(status));

    [MethodImpl(MethodImplOptions.NoInlining)]
    public string BuildInfo() => Utf8.Fetch(Imports.sconce_build_info);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public ModelHandle Open(byte[] path, byte[]? options) =>
        Checked(Imports.sconce_open(path, options, out ModelHandle model), model);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public ModelHandle Open(byte[] bytes, byte[]? recipe, byte[]? options) =>
        Checked(Imports.sconce_open_memory(bytes, (ulong)bytes.Length, recipe, options, out ModelHandle model), model);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public string Inspect(byte[] path, byte[]? options)
    {
        SconceStatus status = Imports.sconce_inspect(path, options, out BufferHandle buffer, out byte* json);
        using (Checked(status, buffer)) return Utf8.Decode(json);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public string Doctor(byte[]? model, byte[]? options, byte[]? logFolder)
    {
        SconceStatus status = Imports.sconce_doctor(model, options, logFolder, out BufferHandle buffer, out byte* json);
        using (Checked(status, buffer)) return Utf8.Decode(json);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public BufferHandle Decode(byte[] path, DecodeOptions options, sconce_frame* frame) =>
        Checked(Imports.sconce_decode_file(path, options, out BufferHandle buffer, frame), buffer);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public ImageHandle OpenImage(byte[] path, DecodeOptions options, out uint count) =>
        Checked(Imports.sconce_image_open(path, options, out ImageHandle image, out count), image);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public string Learn(byte[] folder, byte[] backbone, byte[] model, byte[] options)
    {
        SconceStatus status =
            Imports.sconce_learn(folder, backbone, model, options, out BufferHandle buffer, out byte* json);
        using (Checked(status, buffer)) return Utf8.Decode(json);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void LogTo(Imports.sconce_log_callback? callback, SconceLogLevel level) =>
        Imports.sconce_log_to_callback(callback, IntPtr.Zero, level).Check();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void LogToFile(byte[]? path, SconceLogLevel level, long maxBytes, int oldFiles) =>
        Imports.sconce_log_to_file(path, level, (ulong)maxBytes, (uint)oldFiles).Check();

#pragma warning restore CA1822

    private static T Checked<T>(SconceStatus status, T handle)
        where T : SconceHandle
    {
        status.Check();
        return handle;
    }
}
