"""The peers on a GPU: torch.compile at its fastest, and the link to the host. On the CPU they only rehearse."""

import time
from collections.abc import Callable

import torch
from torch import Tensor

import frames
from answers import Answer, decode
from networks import Network
from workbench import Workbench, percentile, time_calls


def time_on(device: torch.device, launch: Callable[[], object], seconds: float) -> list[float]:
    """In milliseconds of the device's own time, by events, as Sconce times its stages."""
    if device.type == "cpu":
        return time_calls(launch, seconds)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times: list[float] = []
    until = time.perf_counter() + seconds
    while time.perf_counter() < until or len(times) < 2:
        # The GPU is kept busy until all three are queued, so that the time to launch is left out.
        torch.cuda._sleep(200_000)
        start.record()
        launch()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return times[1:]


def captured(run: Callable[[], object]) -> Callable[[], object]:
    """Replays what `run` launches as a CUDA graph."""
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            run()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=side):
        run()
    return graph.replay


class CompiledPeer:
    """The network alone: max-autotune, frozen, channels-last, and on a GPU in FP16 and replayed as a CUDA graph."""

    def __init__(self, bench: Workbench, network: Network, batch: int = 1) -> None:
        self._network, self._batch, self._device = network, batch, torch.device(bench.device)
        if bench.on_gpu:
            torch.cuda.set_device(self._device.index or 0)
        torch.set_num_threads(bench.threads)
        torch.backends.cudnn.benchmark = True
        form = {"dtype": torch.float16 if bench.on_gpu else torch.float32, "memory_format": torch.channels_last}
        model = network.module().to(self._device).to(**form)  # type: ignore[call-overload]
        images = network.example().repeat(batch, 1, 1, 1).to(self._device).to(**form)  # type: ignore[call-overload]
        # The graph is captured here: torch.compile's own would copy the input first, and run Python around it.
        tuning = {"max_autotune": True, "coordinate_descent_tuning": True, "freezing": True}
        compiled = torch.compile(model, dynamic=False, fullgraph=True, options=dict(tuning))

        @torch.no_grad()
        def run() -> None:
            self._output: Tensor = compiled(images)

        # Dynamo hands the weights over to be frozen only if the setting is also global.
        with torch._inductor.config.patch(freezing=True):
            self._launch: Callable[[], object] = captured(run) if bench.on_gpu else run
            self._launch()
        self._run = run  # which holds the memory that the graph reads

    def network(self, seconds: float) -> list[float]:
        return time_on(self._device, self._launch, seconds)

    def rate(self, seconds: float) -> list[float]:
        """One figure, in frames a second."""
        return [1000 * self._batch / percentile(self.network(seconds))]

    def answer(self) -> Answer:
        self._launch()
        return decode(self._output[:1].float().contiguous().cpu().numpy(), self._network.task, self._network.side)


class Link:
    """Milliseconds for a whole frame to go up from pinned memory, and for its mask, if it has one, to come down."""

    def __init__(self, bench: Workbench, network: Network) -> None:
        device, pixels = torch.device(bench.device), frames.WIDTH * frames.HEIGHT

        def copy(count: int, up: bool) -> float:
            host = torch.zeros(count, dtype=torch.uint8, pin_memory=bench.on_gpu)
            gpu = torch.zeros(count, dtype=torch.uint8, device=device)
            target, source = (gpu, host) if up else (host, gpu)
            return percentile(time_on(device, lambda: target.copy_(source, non_blocking=True), 0.3))

        self.up_ms = copy(3 * pixels, up=True)
        self.down_ms = copy(pixels, up=False) if network.task == "segment" else 0.0
        self.gigabytes_a_second = 3 * pixels / self.up_ms / 1e6
        self.frames_a_second = 1000 / max(self.up_ms, self.down_ms)  # it carries both ways at once

    def budget(self, network: str, network_ms: float) -> tuple[str, float]:
        """What a lent frame may take, in words and in milliseconds."""
        words = f"{network} + link at {self.gigabytes_a_second:.0f} GB/s + 40 us"
        return words, network_ms + self.up_ms + self.down_ms + 0.04
