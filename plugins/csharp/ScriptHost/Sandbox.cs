using System;
using System.CodeDom.Compiler;
using System.IO;
using System.Linq;
using System.Reflection;
using Microsoft.CSharp;

namespace ScriptHost;

/// <summary>Lives in the script's application domain. Only strings cross to the host's.</summary>
internal sealed class Sandbox : MarshalByRefObject
{
    private object? _script;

    /// <summary>Gives the compiler's errors, or nothing. The old script is let go without a word.</summary>
    public string Compile(string path)
    {
        string folder = AppDomain.CurrentDomain.BaseDirectory;
        string[] references = [Path.Combine(folder, "Sconce.dll"), Path.Combine(folder, "Sconce.ScriptTool.dll")];
        var settings = new CompilerParameters(references) { GenerateInMemory = true };
        settings.CompilerOptions = "/langversion:5";
        using var compiler = new CSharpCodeProvider();
        CompilerResults built = compiler.CompileAssemblyFromFile(settings, path);
        if (built.Errors.HasErrors) return string.Join(" ", built.Errors.Cast<CompilerError>());
        _script = built.CompiledAssembly.CreateInstance("Script");
        return _script is null ? $"{path} has no class Script" : "";
    }

    public string Run(string[] arguments)
    {
        try
        {
            MethodInfo? method = _script?.GetType().GetMethod("Run");
            return method is null ? "no script with a method Run is loaded" : $"{method.Invoke(_script, [arguments])}";
        }
        catch (TargetInvocationException error)
        {
            return $"the script threw: {error.InnerException.Message}";
        }
    }

    public override object? InitializeLifetimeService() => null;
}
