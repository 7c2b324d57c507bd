// Wires the tool by name, as a host's table of terminals would. NAME=VALUE sets a parameter or an input, and a bare
// NAME asks for that output. Pixels and TopRow take a file of raw bytes, and Planes three, with commas between.
// ?NAME alone reads an output without a run.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Runtime.InteropServices;
using Sconce.ScriptTool;

public class Script
{
    private readonly InspectionTool _tool = new InspectionTool("by name");
    private readonly List<GCHandle> _pinned = new List<GCHandle>();

    public string Run(string[] arguments)
    {
        if (arguments.Length == 1 && arguments[0][0] == '?') return Text(_tool.Outputs[arguments[0].Substring(1)]);
        var wanted = new List<string>();
        foreach (string argument in arguments)
        {
            string[] parts = argument.Split(new[] { '=' }, 2);
            if (parts.Length == 1) wanted.Add(argument);
            else if (Array.IndexOf(_tool.Parameters.GetNames(), parts[0]) >= 0) _tool.Parameters[parts[0]] = parts[1];
            else if (parts[0] == "Pixels") _tool.Inputs.Pixels = File.ReadAllBytes(parts[1]);
            else if (parts[0] == "TopRow") _tool.Inputs["TopRow"] = Pin(parts[1]);
            else if (parts[0] == "Planes") _tool.Inputs["Planes"] = Array.ConvertAll(parts[1].Split(','), Pin);
            else _tool.Inputs[parts[0]] = parts[1];
        }

        _tool.Run();
        _pinned.ForEach(handle => handle.Free());
        _pinned.Clear();
        return string.Join(" | ", wanted.ConvertAll(name => Text(_tool.Outputs[name])));
    }

    private IntPtr Pin(string path)
    {
        _pinned.Add(GCHandle.Alloc(File.ReadAllBytes(path), GCHandleType.Pinned));
        return _pinned[_pinned.Count - 1].AddrOfPinnedObject();
    }

    private static string Text(object value)
    {
        var entries = new List<string>();
        foreach (object entry in value as Array ?? new[] { value })
            entries.Add(Convert.ToString(entry, CultureInfo.InvariantCulture));
        return string.Join(",", entries);
    }
}
