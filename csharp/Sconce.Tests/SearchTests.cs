using Sconce.Loading;

namespace Sconce.Tests;

/// <summary>The search for the native library, in the cases that this system does not reach by itself.</summary>
internal static class SearchTests
{
    public static void EachWidthOfWindowsHasItsOwnFiles()
    {
        static IEnumerable<string?> Paths(bool wide) =>
            LibrarySearch.Candidates(true, wide, ["/app/", "/app", "relative", null], null, "/home", "/installed")
                .Select(candidate => candidate.Path?.Split(':').Last().Replace('\\', '/')); // without a drive
        Check.Same(
            [
                "/app/sconce_native.dll",
                "/app/runtimes/win-x64/native/sconce_native.dll",
                "/home/bin/sconce.dll",
                "/installed/bin/sconce.dll",
            ],
            Paths(wide: true));
        Check.Same(
            [
                "/app/sconce_native.dll",
                "/app/runtimes/win-x86/native/sconce_native.dll",
                "/home/bin/x86/sconce.dll",
                "/installed/bin/x86/sconce.dll",
            ],
            Paths(wide: false));
    }

    public static void TheManagedAssemblyIsNotTakenForTheNativeOne() => Check.Mentions(
        "it is a .NET assembly",
        LibraryFile.Obstacle(Path.Combine(AppContext.BaseDirectory, "Sconce.dll"), windows: true, wide: true));

    public static void ACopyUnderTheImportsNameIsMadeOnceAndMendedIfDamaged()
    {
        string source = Lab.NewPath(".dll"), parent = Lab.NewPath("");
        File.WriteAllBytes(source, [1, 2, 3]);
        string copy = RenamedCopy.Make(source, parent);
        Check.Equal("sconce_native.dll", Path.GetFileName(copy));
        File.WriteAllBytes(copy, [1, 2, 4]);
        Check.Equal(copy, RenamedCopy.Make(source, parent));
        Check.Same(new byte[] { 1, 2, 3 }, File.ReadAllBytes(copy));

        File.WriteAllBytes(source, [5, 6]);
        Check.Same(new byte[] { 5, 6 }, File.ReadAllBytes(RenamedCopy.Make(source, parent)));
        Check.Equal(2, Directory.GetFiles(parent, "*", SearchOption.AllDirectories).Length);
    }

    public static void OnlyOneLibraryIsEverLoaded()
    {
        SconceLibrary.Load(SconceLibrary.Location);
        Check.Mentions(
            SconceLibrary.Location,
            Check.Throws<InvalidOperationException>(() => SconceLibrary.Load("/other.so")).Message);
    }
}
