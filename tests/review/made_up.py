"""Result folders whose rows a test chooses."""

import json

import numpy as np
from PIL import Image

from command import sconce


def write_run(folder, task, labels, rows, model=None, **more):
    folder.mkdir(parents=True, exist_ok=True)
    model = {"name": "made-up.pt", "sha256": "0" * 64, "task": task, "labels": labels, "device": "cpu"} | (model or {})
    record = {"format": 1, "working_directory": str(folder.parent), "model": model} | more
    (folder / "run.json").write_text(json.dumps(record))
    (folder / "results.jsonl").write_text("".join(json.dumps(one) + "\n" for one in rows))
    return folder


def row(name, width=64, height=48, **fields):
    return {"file": f"images/{name}", "name": name, "status": "ok", "width": width, "height": height} | fields


def failed(name):
    return {"file": f"images/{name}", "name": name, "status": "error", "error": f"{name} is cut off"}


def item(labels, class_id, score, box=None):
    place = {} if box is None else dict(zip(["x", "y", "width", "height"], map(float, box), strict=True))
    return {"id": int(class_id), "label": labels[class_id], "score": float(score)} | place


def ranked(labels, scores):
    return [item(labels, class_id, scores[class_id]) for class_id in np.argsort(-np.asarray(scores), kind="stable")]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str | bytes):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    else:
        (content if isinstance(content, Image.Image) else Image.fromarray(content)).save(path)
    return path


def judge(*arguments, status=0, **more):
    return json.loads(sconce("eval", *arguments, "--json", "--pictures", 0, status=status, **more).stdout)


def column(figures, key):
    return np.array([entry[key] for entry in figures["classes"]], dtype=float)
