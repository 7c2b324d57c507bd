"""Compiled packages. Each takes tens of seconds, so it is kept under $SCONCE_CACHE, named by all that went into it."""

import hashlib
import inspect
import json
import os
import zipfile
from collections import namedtuple
from pathlib import Path

import torch
from torch import nn
from torchvision import transforms

import reference
import sconce_export

RECIPE = reference.recipe(
    "classify", {"tensor": "logits"}, labels=list("abcdefg"), width=48, height=32, **reference.IMAGENET
)
MAX_BATCH = 8

Found = namedtuple("Found", "logits maps")


class Inspector(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.SiLU(), nn.Dropout())
        self.head = nn.Linear(4 * 32 * 48, 7)

    def forward(self, batch):
        maps = self.features(batch)
        return Found(self.head(maps.flatten(1)), [maps, None, {"ids": maps.argmax(1)}])


def inspector():
    with torch.random.fork_rng():
        torch.manual_seed(3)
        return Inspector().eval()


def cached(write, *sources):
    """The path of what `write` writes to the path that it is given. `sources` are the modules that decide that."""
    texts = [inspect.getsource(source) for source in (write, *sources)]
    key = hashlib.sha256(repr([texts, torch.__version__, sorted(torch.cpu.get_capabilities().items())]).encode())
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = Path(os.environ.get("SCONCE_CACHE") or home / "sconce") / "packages" / f"{key.hexdigest()[:24]}.pt2"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.pt2")
        write(draft)
        draft.replace(path)
    return path


def exported():
    """The inspector, as sconce_export writes it."""

    def write(path):
        steps = transforms.Resize((32, 48)), transforms.ToTensor(), transforms.Normalize(**reference.IMAGENET)
        transform = transforms.Compose(steps)
        sconce_export.export(inspector(), path, RECIPE, transform=transform, max_batch=MAX_BATCH, quiet=True)

    names = ("answers", "exporter", "geometry", "golden", "images", "networks", "outputs", "recipes", "rendering")
    modules = (getattr(sconce_export, name) for name in names)
    return cached(write, inspect.getmodule(Inspector), sconce_export.formats.package, *modules)


def edited(source, target, changes):
    """A copy in which each part whose name ends as a key does goes through that key's function. None drops it."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            change = next((change for end, change in changes.items() if name.endswith(end)), lambda content: content)
            if (content := change(old.read(name))) is not None:
                new.writestr(name, content)
    return target


def noting(**notes):
    return {"_metadata.json": lambda content: json.dumps(json.loads(content) | notes)}
