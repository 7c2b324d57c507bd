// Treats a script as vision hosts do: compiles it into an application domain, calls it, and compiles it again or
// unloads the domain. It stands for no vendor's interface. Commands come from stdin, and each is answered with a line.
using System;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using ScriptHost;

const string Usage = "the commands are: load SCRIPT, run ARGUMENT..., start ARGUMENT... (not waited for), unload";
AppDomain? domain = null;
Sandbox? sandbox = null;
using var input = new StreamReader(Console.OpenStandardInput(), Encoding.UTF8);
while (input.ReadLine() is { } line)
{
    // A word with spaces goes in single quotes.
    string[] words = [.. Regex.Matches(line, "'[^']*'|\\S+").Cast<Match>().Select(word => word.Value.Trim('\''))];
    string[] arguments = [.. words.Skip(1)];
    Console.WriteLine(words.FirstOrDefault() switch
    {
        "load" when arguments.Length == 1 => Load(arguments[0]),
        "run" when sandbox is not null => sandbox.Run(arguments),
        "start" when sandbox is not null => Start(sandbox, arguments),
        "unload" when domain is not null => Unload(),
        _ => Usage,
    });
}

string Load(string path)
{
    if (!File.Exists(path)) return $"there is no {path}";
    domain ??= AppDomain.CreateDomain("script");
    sandbox ??= (Sandbox)domain.CreateInstanceAndUnwrap(typeof(Sandbox).Assembly.FullName, typeof(Sandbox).FullName);
    return sandbox.Compile(path) is { Length: > 0 } errors ? errors : "loaded";
}

string Unload()
{
    AppDomain.Unload(domain);
    domain = null;
    sandbox = null;
    return "unloaded";
}

static string Start(Sandbox script, string[] arguments)
{
    new Thread(() =>
    {
        try
        {
            script.Run(arguments);
        }
        catch (AppDomainUnloadedException)
        {
            // That is how a call ends when its domain is unloaded under it.
        }
    }).Start();
    return "started";
}
