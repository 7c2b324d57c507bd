using System.Text;
using Sconce.Tests;

// tests/csharp starts this program, on each runtime. It makes the models and holds the references.
// Console.OutputEncoding would throw on Windows where there is no console.
Console.SetOut(new StreamWriter(Console.OpenStandardOutput(), new UTF8Encoding(false)) { AutoFlush = true });
#if NET
if (Environment.GetEnvironmentVariable("SCONCE_TEST_PRELOAD") is { } library)
    System.Runtime.InteropServices.NativeLibrary.Load(library);
#endif
if (args.Length >= 3) Lab.Enter(args[1], isolated: args[2] == "on");
switch (args.FirstOrDefault())
{
    case "suite": return Suite.Run(args.ElementAtOrDefault(3) ?? "");
    case "rows": return Rows.Write(args[3], args[4]);
    case "leave": return Leaving.WithWorkInFlight();
    case "interop": return InteropFacts.Print();
    case "doctor": return Diagnosis.Print();
    default:
        Console.Error.WriteLine("""
            Commands:
              suite MODELS on|off [FILTER]
              rows MODELS on|off JOBS CULTURES
              leave MODELS on|off
              interop
              doctor
            """);
        return 2;
}
