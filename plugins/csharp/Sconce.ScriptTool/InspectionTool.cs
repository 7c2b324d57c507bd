using System;

namespace Sconce.ScriptTool;

/// <summary>
/// A tool for a vision host's script module: set <see cref="Parameters"/> and <see cref="Inputs"/>, call
/// <see cref="Run"/>, and read <see cref="Outputs"/>. One thread at a time may use it.
/// </summary>
/// <remarks>
/// <para>
/// The model belongs to the tool's name and not to this object. So it stays open if the host makes a new script object,
/// or compiles the script again, and it is closed when the host unloads the application domain.
/// </para>
/// <para>
/// Native code never calls back into it, and it starts no thread, which is what makes unloading safe. Keep a script
/// free of <c>RunAsync</c> and <see cref="SconceLog"/> handlers for the same reason.
/// </para>
/// </remarks>
public sealed class InspectionTool : IDisposable
{
    private static readonly RunOptions Everything =
        new() { Include = ResultParts.Shapes | ResultParts.StageMasks | ResultParts.Json };

    private readonly KeptModel _kept;
    private bool _hasRun;

    /// <summary>Creates the tool, and opens nothing yet.</summary>
    /// <param name="name">One that no other tool in the job has.</param>
    public InspectionTool(string name)
    {
        _kept = KeptModel.Named(name ?? throw new ArgumentNullException(nameof(name)));
        Parameters.Refused = Inputs.Refused = error => Outputs = ToolOutputs.Failure(error.Message);
    }

    /// <summary>Settings, which may change between any two runs.</summary>
    public ToolParameters Parameters { get; } = new();

    /// <summary>The next image.</summary>
    public ToolInputs Inputs { get; } = new();

    /// <summary>What the last run gave. Each run makes a new one.</summary>
    public ToolOutputs Outputs { get; private set; } = ToolOutputs.Failure("The tool has not run yet.");

    /// <summary>Inspects the image. The first run opens the model, which takes seconds.</summary>
    /// <returns><see cref="ToolOutputs.Inspected"/>. What goes wrong is in the outputs, and is not thrown.</returns>
    public bool Run()
    {
        Outputs = ToolOutputs.Failure("The run was interrupted.");
        try
        {
            lock (_kept)
            {
                Model model = _kept.Prepare(Parameters, lookForNewFile: !_hasRun);
                _hasRun = true;
                Outputs = ToolOutputs.Of(model.Run(Inputs.ToFrame(), Everything), model.Description);
            }
        }
        catch (Exception error) when (error is SconceException or SystemException)
        {
            Outputs = ToolOutputs.Failure(error.Message);
        }
        finally
        {
            Inputs.ForgetImage();
        }

        return Outputs.Inspected;
    }

    /// <summary>Closes the model. Another run opens it again.</summary>
    public void Dispose() => _kept.Close();
}
