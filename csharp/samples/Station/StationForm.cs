using System;
using System.Drawing;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using System.Windows.Forms;
using Sconce;
using Timer = System.Windows.Forms.Timer;

namespace Station;

/// <summary>The window. All that takes time is awaited, so its own thread only ever shows things.</summary>
internal sealed class StationForm : Form
{
    private readonly PictureBox _picture = new() { Dock = DockStyle.Fill, SizeMode = PictureBoxSizeMode.Zoom };
    private readonly Label _verdict = Row(96), _part = Row(40), _figures = Row(84), _status = Row(28);
    private readonly Label _faults = new() { Dock = DockStyle.Fill };
    private readonly CheckBox _running = new() { Dock = DockStyle.Bottom, Text = "Run the line", Checked = true };
    private readonly Timer _clock = new() { Interval = 250, Enabled = true };
    private readonly CancellationTokenSource _closing = new();
    private string _state = "Opening the model";
    private int _passed, _failed;

    public StationForm(string modelPath, string folder)
    {
        Text = "Sconce station";
        Font = new Font(FontFamily.GenericSansSerif, 10);
        ClientSize = new Size(940, 538);
        _picture.BackColor = Color.Black;
        _verdict.Font = new Font(Font.FontFamily, 32, FontStyle.Bold);
        _verdict.TextAlign = ContentAlignment.MiddleCenter;
        _verdict.ForeColor = Color.White;
        _part.Font = new Font(Font, FontStyle.Bold);
        _figures.Dock = _status.Dock = DockStyle.Bottom;
        var side = new Panel { Dock = DockStyle.Right, Width = 260, Padding = new Padding(10) };
        side.Controls.AddRange([_faults, _part, _verdict, _figures, _running]);
        Controls.AddRange([_picture, side, _status]);

        _clock.Tick += (_, _) => _status.Text = $" {DateTime.Now:HH:mm:ss}    {_state}";
        Shown += async (_, _) => await RunAsync(modelPath, folder, _closing.Token);
        FormClosed += (_, _) => _closing.Cancel();
    }

    protected override void Dispose(bool disposing)
    {
        if (disposing)
        {
            _clock.Dispose();
            _closing.Dispose();
        }

        base.Dispose(disposing);
    }

    private static Label Row(int height) =>
        new() { Dock = DockStyle.Top, Height = height, TextAlign = ContentAlignment.MiddleLeft };

    private async Task RunAsync(string modelPath, string folder, CancellationToken token)
    {
        try
        {
            var camera = new FolderCamera(folder);
            using Model model = await Model.OpenAsync(modelPath, null, token);
            if (model.GetRules() is null) model.SetRules(Inspection.UsualRules);
            _state = $"{model.Description.Name} on {model.Description.Device}";
            while (true)
            {
                while (!_running.Checked) await Task.Delay(100, token);
                long part = await camera.TriggerAsync(token);
                Inspection inspection = await Task.Run(() => Inspection.RunAsync(model, camera, part, token), token);
                ModelHealth health = await Task.Run(model.GetHealth, token);
                token.ThrowIfCancellationRequested();
                Display(camera.NameOf(part), inspection, health);
            }
        }
        catch (OperationCanceledException)
        {
            // The window was closed.
        }
        catch (Exception error) when (error is SconceException or IOException or UnauthorizedAccessException)
        {
            _state = "Stopped";
            _verdict.Text = "STOP";
            _verdict.BackColor = Color.DimGray;
            _faults.Text = error.Message;
        }
    }

    private void Display(string name, Inspection inspection, ModelHealth health)
    {
        if (inspection.Passed) _passed++;
        else _failed++;
        _verdict.Text = inspection.Passed ? "PASS" : "FAIL";
        _verdict.BackColor = inspection.Passed ? Color.ForestGreen : Color.Firebrick;
        _part.Text = name;
        _faults.Text = string.Join("\n", inspection.Faults);
        _figures.Text = $"Latency {inspection.Latency?.TotalMilliseconds ?? double.NaN:0.0} ms\n"
            + $"Median {health.LatencyP50.TotalMilliseconds:0.0} ms\n{_passed} passed, {_failed} failed";

        using Image? last = _picture.Image;
        _picture.Image = inspection.Picture;

        // A real station would signal its reject gate here.
        Console.WriteLine($"{name} {_verdict.Text}");
    }
}
