// A script in C# 5, the language of .NET Framework's own compiler. In a vision host, the same lines go into the method
// that it calls for each image, and the arguments come from the module's inputs.
using Sconce.ScriptTool;

public class Script
{
    private readonly InspectionTool _tool = new InspectionTool("flange");

    public string Run(string[] arguments)
    {
        _tool.Parameters.ModelPath = arguments[0];
        _tool.Parameters.Rules = "{\"fail_if\": [{\"name\": \"scratched\", \"label\": \"scratch\"}]}";
        _tool.Inputs.ImagePath = arguments[1];
        _tool.Run();

        ToolOutputs found = _tool.Outputs;
        if (found.Passed) return "pass, with " + found.Count + " defects";
        return "fail: " + string.Join("; ", found.Reasons);
    }
}
