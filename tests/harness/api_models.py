"""Writes the small models that the C++ tests open into the given folder."""

import io
import json
import subprocess
import sys
from pathlib import Path

import torch
from PIL import Image
from torch import nn

import reference
from faulty import Brittle, Crashing, Looping


class Levels(nn.Module):
    """Grey 0, 85, 170 and 255 are the classes 0 to 3."""

    def __init__(self):
        super().__init__()
        centres = torch.linspace(0, 1, 4)
        self.nearest = nn.Conv2d(1, 4, 1)
        self.nearest.weight.data, self.nearest.bias.data = 40 * centres.view(4, 1, 1, 1), -20 * centres**2

    def forward(self, image):
        return self.nearest(image)


class Means(nn.Module):
    def forward(self, image):
        return image.mean((2, 3))


class Inverse(nn.Module):
    def forward(self, image):
        return 1 - image.mean((2, 3))


class Heavy(nn.Module):
    """Has 32 MB of weights."""

    def __init__(self):
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(2**23))

    def forward(self, image):
        return image.mean((2, 3)) + (self.weights * image.mean()).sum()


class Drifting(nn.Module):
    """Its answer changes once the file's first byte is set, as if the hardware had gone wrong."""

    def __init__(self, path):
        super().__init__()
        self.path = str(path)

    def forward(self, image):
        gate = torch.from_file(self.path, shared=True, size=image.dim() - 2, dtype=torch.uint8)
        return image.mean((2, 3)) + float(gate[0])


def write_drifting(folder):
    """With a golden sample of one grey pixel."""
    png = io.BytesIO()
    Image.new("L", (1, 1), 51).save(png, "PNG")
    sample = {"step": 1, "values": [0.2] * 3}
    golden = {"format": 1, "task": "raw", "input": sample | {"shape": [1, 3, 1, 1]}, "answer": {}}
    extra = {"sconce.json": json.dumps(reference.recipe("raw")), "sconce-golden.png": png.getvalue()}
    extra["sconce-golden.json"] = json.dumps(golden | {"outputs": [sample | {"shape": [1, 3]}]})
    torch.jit.save(torch.jit.script(Drifting(folder / "gate")), folder / "drifting.pt", _extra_files=extra)


class Gate(nn.Module):
    """Counts its calls in a file's second byte, and stays in forward while the first byte is set."""

    def __init__(self, path):
        super().__init__()
        self.path = str(path)

    def forward(self, image):
        gate = torch.from_file(self.path, shared=True, size=image.dim() - 2, dtype=torch.uint8)
        gate[1] += 1
        while bool(gate[0] != 0):
            pass
        return image.mean((2, 3))


class Fussy(nn.Module):
    def forward(self, image):
        print("looking")
        if bool(image.min() == 1):
            raise ValueError("the frame is overexposed")
        return image.mean((2, 3))


class Spoiling(nn.Module):
    """A white frame makes an index that is out of range, which on a GPU is a device assert."""

    def forward(self, image):
        return image.mean((2, 3))[:, (image.min() * 3).long().expand(3)]


class Decimals(nn.Module):
    """Gives a half and a hundredth of the level: one is a literal, and the other is an operator's default."""

    def forward(self, image):
        return torch.stack([image.mean() * 0.5, -nn.functional.leaky_relu(-image.mean())])


class Corner(nn.Module):
    """One box of 4 x 2 pixels at (2, 1), with the image as its one prototype."""

    def forward(self, image):
        return torch.tensor([[[2.0, 1.0, 6.0, 3.0, 0.5, 0.0, 1.0]]], device=image.device), image - 0.5


def write_comma_locale(folder):
    """A locale that writes 1.234,5. It defines nothing else, which localedef warns about."""
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (folder / "ascii").write_text(f"<code_set_name> ANSI_X3.4-1968\nCHARMAP\n{characters}END CHARMAP\n")
    numbers = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    subprocess.run(
        ["localedef", "-c", "-f", folder / "ascii", folder / "comma"], input=numbers, text=True, capture_output=True
    )


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    (folder / "gate").write_bytes(bytes(2))
    colours = reference.recipe("classify", {"activation": "none"}, ["red", "green", "blue"], width=8, height=8)
    for name, module in {
        "means": Means(),
        "gate": Gate(folder / "gate"),
        "fussy": Fussy(),
        "spoiling": Spoiling(),
        "crashing": Crashing(),
        "looping": Looping(),
        "brittle": Brittle(folder / "gate"),
        "inverse": Inverse(),
        "heavy": Heavy(),
    }.items():
        reference.save(module, folder / f"{name}.pt", colours)
    reference.save(Decimals(), folder / "decimals.pt", reference.recipe("classify", {"activation": "none"}, std=0.25))
    if sys.platform != "win32":
        write_comma_locale(folder)
    write_drifting(folder)
    levels = reference.recipe("segment", labels=["clean", "dim", "bright", "white"], width=64, height=48, color="gray")
    reference.save(Levels(), folder / "levels.pt", levels)
    reference.save(Corner(), folder / "corner.pt", reference.recipe("detect", {"layout": "end-to-end"}, color="gray"))
    reference.save(nn.Identity(), folder / "glow.pt", reference.recipe("anomaly", color="gray"))
    reference.save(nn.Identity(), folder / "bare.pt")
    wide = nn.Sequential(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.Conv2d(32, 2, 1))
    reference.save(wide, folder / "wide.pt", reference.recipe("segment", color="gray", fit="none", width=64, height=64))


if __name__ == "__main__":
    main()
