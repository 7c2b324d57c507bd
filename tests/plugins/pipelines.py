"""The Python end of pipeline_host.c."""

import collections
import itertools
import json
import os
import re
import subprocess
import threading
from pathlib import Path

from driver import BUILD

PROGRAM = BUILD / "tests" / "plugins" / "pipeline_host"
NULL, READY, PAUSED, PLAYING = 1, 2, 3, 4
PLUGINS = ["app", "aravis", "coreelements", "coretracers", "multifile", "png", "videoconvertscale", "videotestsrc"]


def quoted(value):
    return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'


class Host:
    """One process for all the tests, since loading LibTorch takes longer than any of them."""

    def __init__(self, folder):
        self.folder, self.numbers = folder, itertools.count()
        self.seen, self.changed, self.has_ended = collections.defaultdict(list), threading.Condition(), False
        system = subprocess.check_output(["pkg-config", "--variable=pluginsdir", "gstreamer-1.0"], text=True).strip()
        for file in itertools.chain(*(Path(system).glob(f"libgst{name}.*so") for name in PLUGINS)):
            (folder / file.name).symlink_to(file)
        self.has_camera = any(folder.glob("libgstaravis*")) and b"arv_disable_interface" in PROGRAM.read_bytes()
        variables = {
            "GST_PLUGIN_SYSTEM_PATH": folder,
            "GST_PLUGIN_PATH": BUILD.resolve() / "lib" / "gstreamer-1.0",
            "GST_REGISTRY": folder / "registry.bin",
            "GST_REGISTRY_FORK": "no",
            "G_DEBUG": "fatal-warnings",
            # GLib and Fontconfig keep memory for good, so GStreamer's own tracer looks for the leaks.
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=0",
            "GST_TRACERS": "leaks",
            "GST_DEBUG": "GST_TRACER:7",
            "GST_DEBUG_FILE": folder / "leaks.txt",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self.process = subprocess.Popen([PROGRAM], env=os.environ | variables, **pipes)
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        for line in self.process.stdout:
            kind, content = json.loads(line)
            with self.changed:
                self.seen[kind].append(content)
                self.changed.notify_all()
        with self.changed:
            self.has_ended = True
            self.changed.notify_all()

    def wait(self, kind, count=1):
        """All that has come of a kind, once that is `count`."""
        with self.changed:
            self.changed.wait_for(lambda: len(self.seen[kind]) >= count or self.is_hopeless(kind), timeout=120)
            assert len(self.seen[kind]) >= count, self.seen
            return list(self.seen[kind])

    def is_hopeless(self, kind):
        return self.has_ended or (kind not in ("answer", "error") and self.seen["error"])

    def send(self, *words):
        print(*words, sep="\t", file=self.process.stdin, flush=True)

    def ask(self, *words):
        count = len(self.seen["answer"]) + 1
        self.send(*words)
        return self.wait("answer", count)[-1]

    def launch(self, model, source="appsrc name=source format=time", after="", state=PLAYING, **properties):
        """What comes out is written to files: see pictures()."""
        self.seen.clear()
        self.output = self.folder / f"output-{next(self.numbers)}"
        self.output.mkdir()
        properties = properties | {"model": model, "options": f"device=cpu;threads=1;{properties.get('options', '')}"}
        element = " ".join(f"{name.replace('_', '-')}={quoted(value)}" for name, value in properties.items())
        sink = f"multifilesink name=last async=false location={quoted(self.output / '%05d')}"
        self.ask("launch", f"{source} ! sconceinfer name=infer {element} ! {after} {sink}")
        return self.ask("state", state)

    def push(self, content, caps, *offsets_and_strides):
        (self.folder / "pushed").write_bytes(content)
        self.ask("push", self.folder / "pushed", f"{caps},framerate=0/1", *offsets_and_strides)

    def push_pixels(self, pixels):
        """Grey or RGB, with rows of a multiple of 4 bytes."""
        height, width = pixels.shape[:2]
        name = "GRAY8" if pixels.ndim == 2 else "RGB"
        self.push(pixels.tobytes(), f"video/x-raw,format={name},width={width},height={height}")

    def finish(self):
        self.ask("end")
        self.wait("eos")
        return self.seen["element"]

    def pictures(self):
        return [file.read_bytes() for file in sorted(self.output.iterdir())]

    def counts(self):
        return {name: self.ask("get", name) for name in ("inspected", "errors", "dropped")}

    def stop(self):
        """Gives the objects that were never freed."""
        self.process.stdin.close()
        try:
            status = self.process.wait(timeout=60)
        finally:
            self.process.kill()
        return status, re.findall(r"object-alive, type-name=\(string\)\w.*", (self.folder / "leaks.txt").read_text())
