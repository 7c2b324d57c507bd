"""anomalib's PaDiM, fitted on the good tiles by anomalib's own Engine."""

from collections.abc import Callable
from pathlib import Path

from anomalib.data import Folder
from anomalib.engine import Engine
from anomalib.models import Padim
from lightning import seed_everything
from PIL import Image
from torch import Tensor
from torch.nn import functional
from torchvision.transforms.functional import to_tensor

from . import programs
from .case import Case, Prediction, Rounding, Workspace

DEFECTS = ("blowhole", "crack")


def padim(space: Workspace) -> Case:
    seed_everything(1)
    tiles = Folder(
        "tiles",
        root=space.data / "tiles",
        normal_dir="images/good",
        abnormal_dir=[f"images/{defect}" for defect in DEFECTS],
        mask_dir=[f"masks/{defect}" for defect in DEFECTS],
        num_workers=0,
        seed=1,
    )
    model, checkpoint = Padim(evaluator=False, visualizer=False), space.folder / "model.ckpt"
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    engine = Engine(accelerator="cpu", default_root_dir=space.folder, **quiet)
    engine.fit(model, datamodule=tiles)
    engine.trainer.save_checkpoint(checkpoint)
    export = programs.exporter(space, "anomalib", "Padim", "--checkpoint", checkpoint)
    batches = engine.predict(model, data_path=space.data / "tiles" / "images")
    found = {Path(item.image_path).resolve(): item for batch in batches for item in batch}

    def answer(image: Path, heat: Tensor, score: Tensor) -> Prediction:
        heat = heat.reshape(1, 1, *heat.shape[-2:])
        heat = functional.interpolate(heat, Image.open(image).size[::-1], mode="bilinear")[0, 0]
        mask = heat > model.post_processor.normalized_pixel_threshold
        return Prediction(anomaly_score=float(score), heat_map=heat.numpy(), mask=mask.numpy())

    def predict(image: Path, _: Rounding) -> Prediction:
        """A mask's tolerance leaves room for the pixels on a tie."""
        return answer(image, found[image.resolve()].anomaly_map, found[image.resolve()].pred_score)

    def by_onnx_runtime(path: Path) -> Callable[[Path], Prediction]:
        network, transform = programs.onnx_network(path), model.pre_processor.transform
        return lambda image: answer(image, *network(transform(to_tensor(Image.open(image).convert("RGB")))[None])[:2])

    # The tiles that it was fitted on all score exactly zero, which would compare nothing.
    fitted = {Path(image).resolve() for image in tiles.train_data.samples.image_path}
    unseen = [image for image in space.tiles() if image.resolve() not in fitted]
    return Case("real backbone, fitted", space.some(unseen), export, predict, by_onnx_runtime)
