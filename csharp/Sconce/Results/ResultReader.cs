using System;
using Sconce.Interop;
using static Sconce.Interop.Imports;

namespace Sconce;

/// <summary>Copies the native results of one loaded model into managed ones. Any thread may use it.</summary>
/// <remarks>
/// Asking for a part that is not there costs a native exception, which is several times all the rest. So it remembers
/// which parts the model's frames lack, and what the model is, until a swap begins.
/// </remarks>
internal sealed unsafe class ResultReader
{
    /// <summary>What costs more to read than most hosts would want to pay for every frame.</summary>
    public const ResultParts OnRequest = ResultParts.Shapes | ResultParts.StageMasks | ResultParts.Json;

    /// <summary>What a frame gives without being asked, if its model computes it.</summary>
    public const ResultParts OfFrames = ~(ResultParts.Input | ResultParts.Operators | OnRequest);

    private readonly TextCache _texts = new();
    private volatile ResultParts _lacking;
    private volatile Provenance? _provenance;
    private volatile bool _retired;

    public static ResultParts OfFramesWith(ResultParts included) => OfFrames | (included & OnRequest);

    /// <summary>From now on, a result may be another model's.</summary>
    public void Retire() => _retired = true;

    /// <summary>Reads and releases <paramref name="result"/>.</summary>
    public Result Take(IntPtr result, Result target, ResultParts asked, ResultParts skipped = ResultParts.None)
    {
        try
        {
            return Read(result, target, asked, skipped);
        }
        finally
        {
            sconce_release(result);
        }
    }

    public Result Read(IntPtr result, Result target, ResultParts asked, ResultParts skipped)
    {
        var info = new sconce_result_info { struct_size = (uint)sizeof(sconce_result_info) };
        sconce_result_get_info(result, &info).Check();

        // What a pipeline lacks depends on what its first stages found.
        bool typical = info.width != 0 && info.task != ModelTask.Pipeline && !_retired;
        if (info.pixel_width_mm == 0) asked &= ~ResultParts.Millimeters;
        var parts = new Probe(asked & ~skipped & ~(typical ? _lacking : 0));
        ReadLists(result, info.task, target, ref parts);
        ReadMaps(result, target, ref parts);
        if (info.rules_revision != 0) ReadVerdict(result, target, ref parts);
        if (parts.Wants(ResultParts.StageMasks)) ReadStageMasks(result, target.StageMaskStore, ref parts);
        if (parts.Wants(ResultParts.Json) && parts.Has(SconceStatus.Ok)) target.JsonStore = Json(result);

        // Two threads may lose each other's update, which only costs asking once more.
        if (typical && parts.Lacking != 0) _lacking |= parts.Lacking & OfFrames;
        target.Complete(info, ProvenanceOf(info), parts.Found, skipped);
        return target;
    }

    public static string Json(IntPtr result) => Utf8.Fetch(
        (byte* json, ulong capacity, out ulong needed) => sconce_result_json(result, json, capacity, out needed));

    private Provenance ProvenanceOf(in sconce_result_info info)
    {
        Provenance? known = _provenance;
        if (_retired) return new Provenance(info);
        return known?.RulesRevision == (long)info.rules_revision ? known : _provenance = new Provenance(info);
    }

    private static void ReadVerdict(IntPtr result, Result target, ref Probe parts)
    {
        if (parts.Wants(ResultParts.Verdict)) parts.Has(sconce_result_verdict(result, out target.VerdictStore));
        if (!parts.Wants(ResultParts.Reasons)
            || !parts.Has(sconce_result_count(result, ResultList.Reasons, out uint count))) return;
        Reason[] reasons = target.ReasonStore.Resize((int)count);
        var reason = new sconce_reason { struct_size = (uint)sizeof(sconce_reason) };
        for (uint i = 0; i < count; i++)
        {
            sconce_result_reason(result, i, &reason).Check();
            reasons[i] = new Reason(reason);
        }
    }

    /// <summary>A result tells how many stages it has only by refusing the one after the last.</summary>
    private static void ReadStageMasks(IntPtr result, ItemList<ClassMask?> list, ref Probe parts)
    {
        var mask = new sconce_mask { struct_size = (uint)sizeof(sconce_mask) };
        for (int stage = 0; ; stage++)
        {
            SconceStatus status = sconce_result_stage_mask(result, (uint)stage, &mask);
            if (status == SconceStatus.Argument) return;
            ClassMask?[] masks = list.Resize(stage + 1);
            if (status == SconceStatus.NotComputed) masks[stage] = null;
            parts.Has(status == SconceStatus.NotComputed ? SconceStatus.Ok : status);
            if (status == SconceStatus.Ok) (masks[stage] ??= new ClassMask()).Fill(mask);
        }
    }

    private void ReadLists(IntPtr result, ModelTask task, Result target, ref Probe parts)
    {
        bool measured = parts.Wants(ResultParts.Millimeters) && parts.Has(SconceStatus.Ok);
        if (parts.Wants(ResultParts.Classes)
            && parts.Has(sconce_result_count(result, ResultList.Classes, out uint count)))
        {
            ClassScore[] classes = target.ClassStore.Resize((int)count);
            for (uint i = 0; i < count; i++)
                classes[i] = new ClassScore(Item(result, ResultList.Classes, i, out string label), i, label);
        }

        if (parts.Wants(ResultParts.Regions) && parts.Has(sconce_result_count(result, ResultList.Regions, out count)))
        {
            MaskRegion[] regions = target.RegionStore.Resize((int)count);
            bool withShapes = parts.Wants(ResultParts.Shapes) && parts.Has(SconceStatus.Ok);
            for (uint i = 0; i < count; i++)
            {
                RegionShape? shape = withShapes ? regions[i].Shape ?? new RegionShape() : null;
                shape?.Fill(result, i);
                sconce_item item = Item(result, ResultList.Regions, i, out string label);
                Measures? millimeters = measured ? Measures.Of(result, ResultList.Regions, i, Unit.Millimeters) : null;
                regions[i] = new MaskRegion(item, i, label, shape, millimeters);
            }
        }

        if (parts.Wants(ResultParts.Boxes) && parts.Has(sconce_result_count(result, ResultList.Boxes, out count)))
            ReadBoxes(result, task, target.BoxStore.Resize((int)count), count, measured, ref parts);

        if (parts.Wants(ResultParts.Tensors) && parts.Has(sconce_result_count(result, ResultList.Tensors, out count)))
        {
            Tensor[] tensors = target.TensorStore.Resize((int)count);
            var tensor = new sconce_tensor { struct_size = (uint)sizeof(sconce_tensor) };
            for (uint i = 0; i < count; i++)
            {
                sconce_result_tensor(result, i, &tensor).Check();
                (tensors[i] ??= new Tensor()).Fill(&tensor, _texts.Get(tensor.name));
            }
        }

        if (parts.Wants(ResultParts.Operators)
            && parts.Has(sconce_result_count(result, ResultList.Operators, out count)))
        {
            OperatorTime[] operators = target.OperatorStore.Resize((int)count);
            var time = new sconce_operator_time { struct_size = (uint)sizeof(sconce_operator_time) };
            for (uint i = 0; i < count; i++)
            {
                sconce_result_operator(result, i, &time).Check();
                operators[i] = new OperatorTime(time, _texts.Get(time.name));
            }
        }
    }

    private void ReadBoxes(IntPtr result, ModelTask task, Detection[] boxes, uint count, bool measured, ref Probe parts)
    {
        for (uint i = 0; i < count; i++)
        {
            sconce_item item = Item(result, ResultList.Boxes, i, out string label);
            BoxMask? mask = ReadBoxMask(result, i, boxes[i].Mask, ref parts);

            // The first box of a pipeline's stage shows what the others have.
            bool follows = i > 0 && boxes[i - 1].Stage == item.stage;
            bool rotated = follows ? boxes[i - 1].Rotated is not null : task is ModelTask.Obb or ModelTask.Pipeline;
            bool posed = follows ? boxes[i - 1].Keypoints is not null : task is ModelTask.Pose or ModelTask.Pipeline;
            boxes[i] = new Detection(
                item,
                i,
                label,
                mask,
                rotated ? ReadRotatedBox(result, i) : null,
                posed ? ReadKeypoints(result, i, boxes[i].Keypoints) : null,
                measured ? Measures.Of(result, ResultList.Boxes, i, Unit.Millimeters) : null);
        }
    }

    private static RotatedBox? ReadRotatedBox(IntPtr result, uint index)
    {
        var box = new sconce_rotated_box { struct_size = (uint)sizeof(sconce_rotated_box) };
        SconceStatus status = sconce_result_rotated_box(result, index, &box);
        if (status == SconceStatus.NotComputed) return null;
        status.Check();
        return new RotatedBox(box);
    }

    private static ItemList<Keypoint>? ReadKeypoints(IntPtr result, uint index, ItemList<Keypoint>? list)
    {
        const int UsuallyEnough = 256;
        Keypoint* first = stackalloc Keypoint[UsuallyEnough];
        SconceStatus status =
            sconce_result_copy_keypoints(result, index, (double*)first, UsuallyEnough, out uint count);
        if (status == SconceStatus.NotComputed) return null;
        if (status != SconceStatus.BufferTooSmall) status.Check();
        list ??= new();
        fixed (Keypoint* points = list.Resize((int)count))
            sconce_result_copy_keypoints(result, index, (double*)points, count, out _).Check();
        return list;
    }

    private void ReadMaps(IntPtr result, Result target, ref Probe parts)
    {
        var mask = new sconce_mask { struct_size = (uint)sizeof(sconce_mask) };
        if (parts.Wants(ResultParts.Mask) && parts.Has(sconce_result_mask(result, &mask))) target.MaskStore.Fill(mask);

        if (parts.Wants(ResultParts.AnomalyScore))
            parts.Has(sconce_result_anomaly_score(result, out target.AnomalyScoreStore));

        var tensor = new sconce_tensor { struct_size = (uint)sizeof(sconce_tensor) };
        if (parts.Wants(ResultParts.HeatMap) && parts.Has(sconce_result_heat_map(result, &tensor)))
            target.HeatMapStore.Fill(&tensor);
        if (parts.Wants(ResultParts.Probabilities) && parts.Has(sconce_result_probabilities(result, &tensor)))
            target.ProbabilityStore.Fill(&tensor, _texts.Get(tensor.name));
        if (parts.Wants(ResultParts.Input) && parts.Has(sconce_result_input(result, &tensor)))
            target.InputStore.Fill(&tensor, _texts.Get(tensor.name));
    }

    private sconce_item Item(IntPtr result, ResultList list, uint index, out string label)
    {
        var item = new sconce_item { struct_size = (uint)sizeof(sconce_item) };
        sconce_result_item(result, list, index, &item).Check();
        label = _texts.Get(item.label);
        return item;
    }

    private static BoxMask? ReadBoxMask(IntPtr result, uint index, BoxMask? earlier, ref Probe parts)
    {
        var mask = new sconce_box_mask { struct_size = (uint)sizeof(sconce_box_mask) };
        if (!parts.Wants(ResultParts.BoxMasks) || !parts.Has(sconce_result_box_mask(result, index, &mask))) return null;
        earlier ??= new BoxMask();
        earlier.Fill(mask);
        return earlier;
    }

    /// <summary>
    /// Which parts to ask one result for, and what came of it. <see cref="Has"/> answers the last <see cref="Wants"/>.
    /// </summary>
    private struct Probe(ResultParts wanted)
    {
        private ResultParts _asking;

        public ResultParts Found { get; private set; }

        public ResultParts Lacking { get; private set; }

        public bool Wants(ResultParts part) => (wanted & ~Lacking & (_asking = part)) != 0;

        public bool Has(SconceStatus status)
        {
            if (status == SconceStatus.NotComputed)
            {
                Lacking |= _asking;
                return false;
            }

            status.Check();
            Found |= _asking;
            return true;
        }
    }
}
