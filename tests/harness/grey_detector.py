"""A one-channel Ultralytics export, and a colour JPEG whose own grey is far from the grey of its colours."""

import json

import cv2
import numpy as np
import torch


class Energy(torch.nn.Module):
    """One box, whose score is the root mean square of the input."""

    def forward(self, image):
        rows = torch.zeros(1, 5, 8)
        rows[0, :4, 0] = 16.0
        rows[0, 4, 0] = (image * image).mean().sqrt()
        return rows


def write(folder):
    """Writes energy.pt and speckled.jpg, and gives the grey that Ultralytics reads."""
    metadata = {"task": "detect", "stride": 32, "batch": 1, "imgsz": [32, 32], "channels": 1, "names": {"0": "all"}}
    torch.jit.script(Energy().eval()).save(folder / "energy.pt", _extra_files={"config.txt": json.dumps(metadata)})
    pixels = np.full((32, 32, 3), (0, 0, 255), np.uint8)
    pixels[::2, ::2] = 255
    jpeg = cv2.imencode(".jpg", pixels)[1]
    (folder / "speckled.jpg").write_bytes(jpeg.tobytes())
    return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
