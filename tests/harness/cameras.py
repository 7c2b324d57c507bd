"""Frames as cameras send them, packed bit by bit from the definitions of the PFNC and GigE Vision."""

from dataclasses import dataclass

import cv2
import numpy as np

MONO = {
    "Mono8": 0x01080001,
    "Mono10": 0x01100003,
    "Mono12": 0x01100005,
    "Mono14": 0x01100025,
    "Mono16": 0x01100007,
    "Mono10p": 0x010A0046,
    "Mono12p": 0x010C0047,
    "Mono14p": 0x010E0104,
    "Mono10Packed": 0x010C0004,
    "Mono12Packed": 0x010C0006,
}
BAYER = {
    f"Bayer{order}{depth}": first + step * index
    for depth, first, step, orders in [
        ("8", 0x01080008, 1, "GR RG GB BG"),
        ("10", 0x0110000C, 1, "GR RG GB BG"),
        ("12", 0x01100010, 1, "GR RG GB BG"),
        ("14", 0x01100109, 1, "GR RG GB BG"),
        ("16", 0x0110002E, 1, "GR RG GB BG"),
        ("10p", 0x010A0052, 2, "BG GB GR RG"),
        ("12p", 0x010C0053, 2, "BG GB GR RG"),
        ("14p", 0x010E0105, 1, "GR RG GB BG"),
        ("10Packed", 0x010C0026, 1, "GR RG GB BG"),
        ("12Packed", 0x010C002A, 1, "GR RG GB BG"),
    ]
    for index, order in enumerate(orders.split())
}
COLOUR = {"RGB16": 0x02300033, "BGR16": 0x0230004B, "RGB8_Planar": 0x02180021, "RGB16_Planar": 0x02300024}
COLOUR |= {"RGB10": 0x02300018, "BGR10": 0x02300019, "RGB12": 0x0230001A, "BGR12": 0x0230001B}
COLOUR |= {"RGB14": 0x0230005E, "BGR14": 0x0230004A}
YUV = {"YUV422_8": 0x02100032, "YUV422_8_UYVY": 0x0210001F}
CODES = MONO | BAYER | COLOUR | YUV
FLOATS = {"Mono32f": 0x012000BF, "RGB32f": 0x026000C0}

# Each code, and the bytes of the pixels that share a colour.
YCBCR = {
    "YUV8_UYV": (0x02180020, "UYV"),
    "YUV411_8_UYYVYY": (0x020C001E, "UYYVYY"),
    "YCbCr8": (0x0218005B, "YUV"),
    "YCbCr8_CbYCr": (0x0218003A, "UYV"),
    "YCbCr422_8": (0x0210003B, "YUYV"),
    "YCbCr422_8_CbYCrY": (0x02100043, "UYVY"),
    "YCbCr411_8": (0x020C005A, "YYUYYV"),
    "YCbCr411_8_CbYYCrYY": (0x020C003C, "UYYVYY"),
    "YCbCr601_8_CbYCr": (0x0218003D, "UYV"),
    "YCbCr601_422_8": (0x0210003E, "YUYV"),
    "YCbCr601_422_8_CbYCrY": (0x02100044, "UYVY"),
    "YCbCr601_411_8_CbYYCrYY": (0x020C003F, "UYYVYY"),
    "YCbCr709_8_CbYCr": (0x02180040, "UYV"),
    "YCbCr709_422_8": (0x02100041, "YUYV"),
    "YCbCr709_422_8_CbYCrY": (0x02100045, "UYVY"),
    "YCbCr709_411_8_CbYYCrYY": (0x020C0042, "UYYVYY"),
}
EVERY_CODE = CODES | FLOATS | {name: code for name, (code, _) in YCBCR.items()}

# OpenCV's long names spell out the top left square. Its short ones name the square at (1, 1).
DEMOSAIC = {
    "RG": cv2.COLOR_BayerRGGB2RGB,
    "GR": cv2.COLOR_BayerGRBG2RGB,
    "GB": cv2.COLOR_BayerGBRG2RGB,
    "BG": cv2.COLOR_BayerBGGR2RGB,
}


def depth_of(name):
    return 8 if name in YUV or name in YCBCR else int("".join(filter(str.isdigit, name)))


def to_bytes(samples, name):
    """One run of samples."""
    if name in FLOATS:
        return samples.astype("<f4").tobytes()
    if name in YCBCR:
        order = YCBCR[name][1]
        groups = samples.reshape(-1, order.count("Y"), 3)
        places = [(order[:at].count(letter), "YUV".index(letter)) for at, letter in enumerate(order)]
        return np.stack([groups[:, pixel, part] for pixel, part in places], axis=1).astype(np.uint8).tobytes()
    depth, samples = depth_of(name), samples.astype(np.int64).ravel()
    if name.endswith("p"):
        return np.packbits((samples[:, None] >> np.arange(depth)) & 1, bitorder="little").tobytes()
    if name.endswith("Packed"):
        high, low = np.divmod(np.resize(samples, ((len(samples) + 1) // 2, 2)), 2 ** (depth - 8))
        triples = np.stack([high[:, 0], low[:, 0] + 16 * low[:, 1], high[:, 1]], axis=1)
        return triples.astype(np.uint8).tobytes()[: (3 * len(samples) + 1) // 2]
    return samples.astype("u1" if depth == 8 else "<u2").tobytes()


def ycbcr_to_rgb(pixels, name):
    """Undoes the standards' own equations for Y, Cb and Cr."""
    red, blue = (0.2126, 0.0722) if "709" in name else (0.299, 0.114)
    luma = np.array([red, 1 - red - blue, blue])
    forward = np.stack([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    black, spans = (16, [219, 224, 224]) if "601" in name or "709" in name else (0, [255] * 3)
    return np.clip((pixels - np.array([black, 128, 128])) / spans @ np.linalg.inv(forward).T * 255, 0, 255)


@dataclass
class Shot:
    samples: np.ndarray  # [height, width], or with a last axis in the format's own order, or Y, Cb and Cr
    format: str
    padding: int | None = None  # None: a stride of 0
    upward: bool = False
    roi: tuple = (0, 0, 0, 0)
    significant_bits: int = 0

    @classmethod
    def random(cls, rng, name, width, height):
        if name in YCBCR:
            group = YCBCR[name][1].count("Y")
            chroma = rng.integers(0, 256, (height, width // group, 2), dtype=np.uint8).repeat(group, axis=1)
            return cls(np.dstack([rng.integers(16, 256, (height, width), dtype=np.uint8), chroma]), name)
        shape = (height, width, 3) if name in COLOUR else (height, width, 2) if name in YUV else (height, width)
        depth = depth_of(name)
        return cls(rng.integers(0, 2**depth, shape, dtype=np.uint8 if depth == 8 else np.uint16), name)

    def seen(self):
        """The region of interest, in grey or RGB."""
        pixels = self.samples
        if self.format in BAYER:
            pixels = cv2.cvtColor(pixels, DEMOSAIC[self.format[5:7]])
        elif self.format in YUV:
            luma, chroma = np.moveaxis(pixels[..., ::-1] if self.format.endswith("UYVY") else pixels, 2, 0)
            blue, red = (chroma[:, first::2].repeat(2, axis=1) for first in (0, 1))
            pixels = cv2.cvtColor(np.dstack([luma, red, blue]), cv2.COLOR_YCrCb2RGB)
        elif self.format in YCBCR:
            pixels = ycbcr_to_rgb(pixels, self.format)
        elif self.format.startswith("BGR"):
            pixels = pixels[..., ::-1]
        x, y, width, height = self.roi
        return np.ascontiguousarray(pixels[y : y + height, x : x + width] if width else pixels)

    def pack(self):
        height, width = self.samples.shape[:2]
        planes = np.moveaxis(self.samples, 2, 0) if self.format.endswith("Planar") else [self.samples]
        fields = {"format": EVERY_CODE[self.format], "width": width, "height": height, "roi": self.roi, "stride": 0}
        fields["significant_bits"] = self.significant_bits
        if self.padding is None:
            return fields, [to_bytes(plane, self.format) for plane in planes]
        rows = [[to_bytes(row, self.format) for row in (plane[::-1] if self.upward else plane)] for plane in planes]
        fields["stride"] = (len(rows[0][0]) + self.padding) * (-1 if self.upward else 1)
        return fields, [(b"\xff" * self.padding).join(plane) for plane in rows]
