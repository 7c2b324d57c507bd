using System.Globalization;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using Sconce.Interop;

namespace Sconce.Tests;

/// <summary>
/// Prints what the assembly believes about sconce.h, as this runtime lays it out. Each line is a key and a value.
/// </summary>
internal static class InteropFacts
{
    public static int Print()
    {
        foreach (MethodInfo import in typeof(Imports).GetMethods(BindingFlags.Public | BindingFlags.Static))
        {
            DllImportAttribute how = import.GetCustomAttribute<DllImportAttribute>()!;
            Fact(how.EntryPoint ?? import.Name, Signature(import, how.CallingConvention));
        }

        foreach (Type callback in typeof(Imports).GetNestedTypes())
        {
            CallingConvention convention =
                callback.GetCustomAttribute<UnmanagedFunctionPointerAttribute>()!.CallingConvention;
            Fact(callback.Name, Signature(callback.GetMethod("Invoke")!, convention));
        }

        foreach (Type type in typeof(Imports).Assembly.GetTypes().Where(IsStruct))
        {
            Fact(type.Name, $"{Marshal.SizeOf(type)} bytes");
            foreach (FieldInfo field in type.GetFields())
                Fact($"{type.Name}.{field.Name}", $"{FieldType(field)} at {Marshal.OffsetOf(type, field.Name)}");
        }

        Constants<SconceStatus>("ERROR");
        Constants<FrameFormat>("PIXEL");
        Constants<TensorType>("TYPE");
        Constants<ModelState>("STATE");
        Constants<DecodeOptions>("DECODE");
        Constants<SubmitFlags>("SUBMIT");
        Constants<ModelTask>("TASK");
        Constants<ResultList>("LIST");
        Constants<Unit>("UNIT");
        Constants<Verdict>("VERDICT");
        Constants<SconceLogLevel>("LOG");
        foreach (FieldInfo constant in typeof(Imports).GetFields().Where(field => field.FieldType != typeof(string)))
            Fact(constant.Name.ToUpperInvariant(), constant.GetRawConstantValue()!);
        return 0;
    }

    private static bool IsStruct(Type type) =>
        type.IsValueType && !type.IsNested && type.Name.StartsWith("sconce_", StringComparison.Ordinal);

    /// <summary>By their C names, less the prefix and the underscores.</summary>
    private static void Constants<T>(string group)
    {
        foreach (FieldInfo member in typeof(T).GetFields(BindingFlags.Public | BindingFlags.Static))
        {
            object value = member.GetRawConstantValue()!;
            if (member.Name == "None" && value is 0) continue;
            string name = typeof(T) == typeof(FrameFormat) ? PfncName(member.Name) : member.Name;
            Fact(name == nameof(SconceStatus.Ok) ? "OK" : group + name.ToUpperInvariant(), value);
        }
    }

    /// <summary>PFNC names the bits, puts the standard behind YCbCr, and leaves out 444 and the order YUYV.</summary>
    private static string PfncName(string name) => Regex.Replace(
        name.Replace("444", "").Replace("Yuyv", ""), @"^(?:Bt(\d+))?(Yuv|YCbCr)(\d*)", "${2}${1}${3}8");

    private static string Signature(MethodInfo method, CallingConvention convention) =>
        $"{convention} {Spelled(method.ReturnType)}("
        + string.Join(", ", method.GetParameters().Select(p => $"{Spelled(p.ParameterType)} {p.Name}")) + ")";

    private static string FieldType(FieldInfo field) => field.GetCustomAttribute<FixedBufferAttribute>() is { } array
        ? $"{Spelled(array.ElementType)}[{array.Length}]"
        : Spelled(field.FieldType);

    /// <summary>Handles, callbacks, text and plain bytes are all just a pointer.</summary>
    private static string Spelled(Type type)
    {
        if (type == typeof(IntPtr) || type.IsSubclassOf(typeof(SafeHandle)) || type.IsSubclassOf(typeof(Delegate)))
            return "pointer";
        if (type.GetElementType() is { } target)
            return target == typeof(byte) || target == typeof(void) ? "pointer" : Spelled(target) + "*";

        // Public flags are signed only because other .NET languages need that.
        if (type == typeof(DecodeOptions) && Enum.GetUnderlyingType(type) == typeof(int)) return "uint32";
        return (type.IsEnum ? Enum.GetUnderlyingType(type) : type).Name.ToLowerInvariant();
    }

    private static void Fact(string key, object value) =>
        Console.WriteLine(key + "\t" + Convert.ToString(value, CultureInfo.InvariantCulture));
}
