"""A host of the front library. It runs as a child process, which has no LibTorch of Python's."""

import ctypes
import json
import pickle
import resource
import signal
import sys
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_uint32, c_uint64, c_void_p


def struct(**fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


Plane = struct(data=c_void_p, size=c_uint64, stride=c_int64)
Frame = struct(
    struct_size=c_uint32,
    format=c_uint32,
    width=c_uint32,
    height=c_uint32,
    planes=Plane * 3,
    roi=c_uint32 * 4,
    tag=c_uint64,
    significant_bits=c_uint32,
    reserved=c_uint32,
    pixel_mm=c_double * 2,
    camera=c_char_p,
    reference=c_void_p,
)
MEASURES = ["x", "y", "width", "height", "area", "perimeter", "centroid_x", "centroid_y", "length", "breadth", "angle"]
Measures = struct(struct_size=c_uint64, **dict.fromkeys(MEASURES, c_double))
Reason = struct(struct_size=c_uint32, rule=c_uint32, list=c_int32, index=c_int32, name=c_char_p, text=c_char_p)
Tensor = struct(
    struct_size=c_uint32, type=c_int32, rank=c_uint64, shape=c_int64 * 8, size=c_uint64, data=c_void_p, name=c_char_p
)
LogCallback = ctypes.CFUNCTYPE(None, c_void_p, c_int32, c_char_p)
REASONS, WARNING, FOREVER = 6, 2, 2**64 - 1


class Station:
    def __init__(self, library):
        self.library = ctypes.CDLL(library)
        self.library.sconce_last_error.restype = self.library.sconce_status_name.restype = c_char_p
        self.lines = []
        self.on_line = LogCallback(lambda _user, _level, line: self.lines.append(line.decode()))
        self.warnings()

    def call(self, name, *arguments):
        """Numbers go as 64 bits, which also suits handles and, in registers, narrower arguments."""
        converted = [c_uint64(x) if type(x) is int else x.encode() if type(x) is str else x for x in arguments]
        if status := getattr(self.library, f"sconce_{name}")(*converted):
            message = self.library.sconce_last_error().decode()
            raise RuntimeError(f"{self.library.sconce_status_name(status).decode()}: {message}")

    def get(self, name, *arguments, kind=c_uint64):
        self.call(name, *arguments, byref(found := kind()))
        return found.value

    def text(self, name, handle):
        found = ctypes.create_string_buffer(self.get(name, handle, None, 0))
        self.call(name, handle, found, len(found), None)
        return found.value.decode()

    def warnings(self):
        """Those since the last call."""
        self.call("log_to_callback", self.on_line, None, WARNING)
        lines, self.lines = self.lines, []
        return lines

    def inspect(self, path, options):
        self.call("inspect", path, options, byref(buffer := c_uint64()), byref(text := c_char_p()))
        description = json.loads(text.value)
        self.call("release", buffer)
        return description

    def frame(self, fields, planes, lender=None):
        """Also gives what keeps its pixels alive."""
        frame, kept = (
            Frame(ctypes.sizeof(Frame), **{key: fields[key] for key in fields.keys() - {"stride", "reference"}}),
            [],
        )
        for index, plane in enumerate(planes):
            if lender:
                self.call("lend", lender, len(plane), byref(buffer := c_uint64()), byref(data := c_void_p()))
                ctypes.memmove(data, plane, len(plane))
            else:
                data = ctypes.addressof(buffer := ctypes.create_string_buffer(plane, len(plane)))
            kept.append(buffer)
            frame.planes[index] = Plane(data, len(plane), fields["stride"])
        if "reference" in fields:
            frame.keeps = self.frame(*fields["reference"])
            frame.reference = ctypes.addressof(frame.keeps[0])
        return frame, kept

    def take(self, result):
        """Its JSON, which the calls that give a verdict must agree with."""
        found = json.loads(self.text("result_json", result))
        verdict = c_int32(1)
        status = self.library.sconce_result_verdict(c_uint64(result), byref(verdict))
        assert (status == 0, verdict.value) == ("verdict" in found, found.get("verdict") == "pass")
        for index, listed in enumerate(found.get("reasons", [])):
            self.call("result_reason", result, index, byref(reason := Reason(ctypes.sizeof(Reason))))
            assert (reason.name.decode(), reason.text.decode()) == (listed["rule"], listed["text"])
            listed["number"] = reason.rule
        self.call("release", result)
        return found

    def run(self, model, packed, lent=False):
        """As a camera would, it writes over the pixels as soon as they are its own again."""
        frame, kept = self.frame(*packed, model if lent else None)
        try:
            return self.take(self.get("run", model, byref(frame)))
        finally:
            for plane, buffer in zip(frame.planes, kept, strict=False):
                ctypes.memset(plane.data, 0x55, plane.size)
                if lent:
                    self.call("release", buffer)

    def measure(self, model, packed, listed, unit):
        """The result's JSON, and sconce_result_measures of each item in a list."""
        frame, _kept = self.frame(*packed)
        result, measured = self.get("run", model, byref(frame)), []
        try:
            for index in range(self.get("result_count", result, listed, kind=c_uint32)):
                self.call(
                    "result_measures", result, listed, index, unit, byref(one := Measures(ctypes.sizeof(Measures)))
                )
                measured.append({name: getattr(one, name) for name in MEASURES})
        finally:
            found = self.take(result)
        return found, measured

    def run_batch(self, model, packed):
        made, results = [self.frame(*one) for one in packed], (c_uint64 * len(packed))()
        self.call("run_batch", model, (Frame * len(made))(*(frame for frame, _ in made)), len(made), results)
        return [self.take(result) for result in results]

    def run_encoded(self, model, content, tag):
        return self.take(self.get("run_encoded", model, content, len(content), 0, tag))

    def run_tensor(self, model, shape):
        values = (c_double * (shape[-1] * shape[-2]))()
        tensor = Tensor(ctypes.sizeof(Tensor), 1, len(shape), shape, ctypes.sizeof(values), ctypes.addressof(values))
        return self.take(self.get("run_tensors", model, byref(tensor), 1, 0))

    def submit(self, model, packed):
        frame, _kept = self.frame(*packed)
        return self.get("submit", model, byref(frame), None)

    def wait(self, request):
        try:
            return self.take(self.get("wait", request, FOREVER))
        finally:
            self.call("release", request)

    def push(self, web, packed):
        frame, _kept = self.frame(*packed)
        return self.take(self.get("web_push", web, byref(frame)))

    def decode(self, path):
        self.call("decode_file", path, 0, byref(buffer := c_uint64()), byref(frame := Frame(ctypes.sizeof(Frame))))
        found = self.unpack(frame)
        self.call("release", buffer)
        return found

    def unpack(self, frame):
        fields = {key: getattr(frame, key) for key in ("format", "width", "height", "tag", "significant_bits")}
        fields |= {"camera": frame.camera} if frame.camera else {}
        fields |= {"pixel_mm": tuple(frame.pixel_mm)} if frame.pixel_mm[0] else {}
        fields |= {"reference": self.unpack(Frame.from_address(frame.reference))} if frame.reference else {}
        planes = [ctypes.string_at(plane.data, plane.size) for plane in frame.planes if plane.data]
        return fields | {"roi": tuple(frame.roi), "stride": frame.planes[0].stride}, planes

    def worker_id(self, model):
        self.call("get_health", model, health := (c_uint32 * 3)(12))
        return health[2]

    def limit_files(self, size):
        """To this process, the disk is then full for any larger file."""
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


def serve(station):
    while sys.stdin.buffer.peek(1):
        name, arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = getattr(station, name)(*arguments)
        except RuntimeError as error:
            reply = error
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.flush()
    station.call("log_to_callback", None, None, 0)


if __name__ == "__main__":
    serve(Station(sys.argv[1]))
