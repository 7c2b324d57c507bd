namespace Sconce;

/// <summary>What a model's recipe makes of the network's outputs. Later versions may add to these.</summary>
public enum ModelTask
{
    /// <summary>The best classes.</summary>
    Classify = 1,

    /// <summary>A mask, and its regions.</summary>
    Segment = 2,

    /// <summary>The output tensors as they are.</summary>
    Raw = 3,

    /// <summary>Boxes, with a mask each if the network gives them.</summary>
    Detect = 4,

    /// <summary>A score and, if the network gives a map, a heat map, a mask and its regions.</summary>
    Anomaly = 5,

    /// <summary>The items of several models, each with its stage and the item that it was found in.</summary>
    Pipeline = 6,

    /// <summary>Boxes, each with a <see cref="Detection.Rotated"/> one.</summary>
    Obb = 7,

    /// <summary>Boxes, each with <see cref="Detection.Keypoints"/>.</summary>
    Pose = 8,
}
