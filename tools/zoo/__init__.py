"""Sconce's answers beside those of the libraries that models come from. Run it with tools/dev zoo."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads this on import, or else reports its use
