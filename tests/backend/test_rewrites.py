"""Each rewrite gives the answer of PyTorch and of the plain graph, and leaves alone what it must."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import reference

RECIPE = reference.recipe("raw", width=24, height=16, **reference.IMAGENET)
VECTORS = torch.backends.cpu.get_cpu_capability() in {"AVX2", "AVX512"}


class Net(nn.Module):
    """Runs a function of itself and an image, which is traced."""

    def __init__(self, function):
        super().__init__()
        self.function = function
        self.first, self.other = nn.Conv2d(3, 8, 3, padding=1), nn.Conv2d(3, 8, 1)
        self.second, self.halve = nn.Conv2d(8, 8, 3, padding=1), nn.Conv2d(8, 5, 3, 2, 1)
        self.dense = nn.Linear(24, 24)
        self.gain = nn.Parameter(torch.rand(3, 1, 1) + 0.5)

    def forward(self, x):
        return self.function(self, x)


@pytest.fixture
def check(open_model, device, rng):
    """Holds a function's answer against PyTorch's and the plain graph's, and returns the rewrites that fired."""

    def run(function, precision="fp16" if device == "cuda" else "fp32"):
        if precision == "fp32" and not VECTORS:
            pytest.skip("the FP32 rewrites need AVX2")
        module = function if isinstance(function, nn.Module) else Net(function)
        with torch.no_grad():
            script = (
                torch.jit.trace(module, torch.rand(1, 3, 16, 24), check_trace=False)
                if module is not function
                else module
            )
        tuned, plain = (open_model(script, RECIPE, f"precision={precision};rewrites={on}") for on in ("on", "off"))
        assert not [warning for warning in tuned.description["warnings"] if "match" in warning]
        assert (plain.description["rewrites"], plain.description["channels_last"]) == ({}, False)
        frame = reference.scene(rng, 50, 40)
        found = tuned.run(frame)["tensors"]["output"]
        for expected in (reference.infer(module, frame, RECIPE).numpy(), plain.run(frame)["tensors"]["output"]):
            assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
            assert np.linalg.norm(found - expected) <= np.linalg.norm(expected) * (
                5e-3 if precision == "fp16" else 1e-6
            )
        return tuned.description["rewrites"]

    return run


on_the_cpu = pytest.mark.parametrize("device", ["cpu-copying"], indirect=True)


def cases(**named):
    return pytest.mark.parametrize(("function", "fired"), named.values(), ids=named)


def kept_residual(net, x):
    skip = net.other(x)
    return (net.first(x) + skip).relu() - 3 * skip


def viewed_residual(net, x):
    skip = net.other(x)
    view = skip[:, :4]
    return torch.cat([(net.first(x) + skip).relu(), view], 1)


def written_into_the_residual(net, x):
    skip = net.other(x)
    view = skip[:, :4]
    skip.add_(net.first(x))
    return view


def input_changed_meanwhile(net, x):
    y = net.first(x)
    x.neg_()
    return y.relu() + x[:, :1]


def residual_changed_meanwhile(net, x):
    skip = net.other(x)
    y = net.first(x) + skip
    skip.zero_()
    return y.relu()


def read_twice(net, x):
    y = net.first(x)
    return torch.cat([y.relu(), y], 1)


@on_the_cpu
@cases(
    residual_then_relu=(lambda net, x: (net.first(x) + net.other(x)).relu_(), {"convolution": 2}),
    silu_then_residual=(lambda net, x: net.other(x) + functional.silu(net.first(x), True), {"convolution": 2}),
    own_input_as_residual=(lambda net, x: net.second(y := net.first(x)) + y, {"convolution": 2}),
    residual_in_another_layout=(lambda net, x: net.first(x) + net.other(x).contiguous(), {"convolution": 2}),
    broadcast_residual=(lambda net, x: (net.first(x) + x.mean(1, keepdim=True)).relu(), {"convolution": 1}),
    larger_residual=(lambda net, x: (net.first(x.mean((2, 3), keepdim=True)) + x[:, :1]).relu(), {"convolution": 1}),
    double_residual=(lambda net, x: (net.first(x) + net.other(x).double()).relu(), {"convolution": 2}),
    scaled_residual=(lambda net, x: net.first(x).add(net.other(x), alpha=3), {"convolution": 2}),
    kept_residual=(kept_residual, {"convolution": 2, "pointwise": 1}),
    viewed_residual=(viewed_residual, {"convolution": 2}),
    written_into_the_residual=(written_into_the_residual, {"convolution": 2}),
    input_changed_meanwhile=(input_changed_meanwhile, {"convolution": 1, "pointwise": 1}),
    residual_changed_meanwhile=(residual_changed_meanwhile, {"convolution": 2}),
    read_twice=(read_twice, {"convolution": 1}),
    some_channels=(lambda net, x: net.first(net.other(x)[:, 2:5]), {"convolution": 2}),
    no_batch_axis=(lambda net, x: net.first(x[0]) + net.other(x[0]), {"convolution": 2}),
    same_size=(lambda net, x: functional.conv2d(x, net.first.weight, padding="same", dilation=2), {"convolution": 1}),
    lopsided=(lambda net, x: functional.conv2d(x, net.first.weight[..., :2], padding="same"), {}),
    unpadded=(lambda net, x: functional.conv2d(x, net.first.weight, padding="valid"), {"convolution": 1}),
    computed_weights=(lambda net, x: functional.conv2d(x, x[:, :, :3, :3]), {}),
    two_groups=(lambda net, x: functional.conv2d(net.first(x), net.second.weight[:, :4], groups=2), {"convolution": 2}),
    transposed=(lambda net, x: functional.conv_transpose2d(net.first(x), net.second.weight), {"convolution": 1}),
    linear=(lambda net, x: x + functional.gelu(net.dense(x)), {"linear": 1}),
    linear_of_a_vector=(lambda net, x: net.dense(x[0, 0, 0]).relu(), {"linear": 1}),
    tied_linear=(lambda net, x: net.dense(net.dense(x).tanh()), {"linear": 2}),
    max_pool=(lambda net, x: functional.max_pool2d(x, (3, 5), (2, 1), (1, 2)), {"max_pool": 1}),
    dilated_max_pool=(
        lambda net, x: functional.max_pool2d(net.first(x), 2, 2, 0, 3),
        {"convolution": 1, "max_pool": 1},
    ),
    max_pool_of_doubles=(lambda net, x: functional.max_pool2d(x.double(), 2, 2), {"max_pool": 1}),
    max_pool_rounding_up=(lambda net, x: functional.max_pool2d(x, 3, 2, ceil_mode=True), {}),
)
def test_layers_take_only_what_keeps_the_answer(check, function, fired):
    assert check(function) == fired


def grown(x, factor=2.0, mode="nearest"):
    return functional.interpolate(x, scale_factor=factor, mode=mode)


def grown_and_kept(_, x):
    up = grown(x[..., ::2, ::2])
    return torch.cat([up, x], 1) + up.mean()


def source_changed_meanwhile(_, x):
    small = x[..., ::2, ::2]
    up = grown(small)
    small.zero_()
    return torch.cat([up, x], 1)


@cases(
    whole_vectors=(lambda net, x: torch.cat([grown(net.first(x)[..., ::2, ::2]), net.other(x)], 1), 1),
    odd_channels=(lambda net, x: torch.cat([x, grown(net.halve(net.first(x)))], 1), 1),
    to_a_size=(lambda _, x: torch.cat([functional.interpolate(x[..., :4, :12], x.shape[2:]), x], 1), 1),
    two_that_grow=(lambda _, x: torch.cat([grown(x[..., :8, :12]), x, grown(x[..., :2, :3], 8.0)], 1), 1),
    two_images=(lambda _, x: torch.cat([grown(torch.cat([x, -x])[..., :8, :12]), torch.cat([x, x])], 1), 1),
    uneven_growth=(lambda _, x: torch.cat([functional.interpolate(x[..., :7, :9], x.shape[2:]), x], 1), 1),
    mixed_types=(lambda _, x: torch.cat([grown(x[..., :8, :12]), x.double()], 1), 1),
    another_layout=(lambda _, x: torch.cat([grown(x[..., :8, :12]), x.contiguous()], 1), 1),
    another_axis=(lambda _, x: torch.cat([grown(x[..., :8, :12]), x], 2), None),
    bilinear=(lambda _, x: torch.cat([grown(x[..., :8, :12], mode="bilinear"), x], 1), None),
    grown_and_kept=(grown_and_kept, None),
    source_changed_meanwhile=(source_changed_meanwhile, None),
)
def test_upsampling_joins_the_concatenation_only_where_that_keeps_the_answer(check, function, fired):
    assert check(function).get("upsample_concat") == fired


class Decoder(Net):
    """As a script it asks for ranks, and takes its skips from a list."""

    def forward(self, x):
        skips = [x]
        y = self.first(x)
        skips.append(y)
        y = self.second(y[:, :, ::4, ::4]).relu()
        skips.append(y)
        skips.pop()
        y = self.second(functional.interpolate(y, scale_factor=2.0))
        return torch.cat([functional.interpolate(y, scale_factor=2.0), skips[-1], skips.pop(0)], 1) * len(skips)


class DecoderThatChooses(Net):
    """What its list holds depends on the image, and so does the length of a loop."""

    def forward(self, x):
        for _ in range(x.size(1)):
            x = functional.interpolate(x, scale_factor=1.0) + 1
        skips = [x, 2 * x]
        if bool(x[0, 0, 0, 0] > x[0, 0, 0, 1]):
            skips.append(3 * x)
        return torch.cat([functional.interpolate(self.first(x[:, :, ::2, ::2]), scale_factor=2.0), skips.pop()], 1)


def test_a_scripted_decoder_is_joined_as_a_traced_one_is(check):
    assert check(Decoder(None))["upsample_concat"] == 1
    for _ in range(4):
        check(DecoderThatChooses(None))


def link_read_twice(_, x):
    y = x * 2
    return torch.cat([y + 1, y], 1)


def started_in_place(_, x):
    view = x[:, :1]
    return torch.cat([x.mul_(2).add_(1), view], 1)


def operand_changed_meanwhile(_, x):
    y = x * 2
    x.zero_()
    return y + 1


@cases(
    numbers=(lambda _, x: (3 - (-x * 0.5 - 1) / 7).relu_(), 1),
    swish=(lambda _, x: x * x.sigmoid(), 1),
    tensor_on_the_left=(lambda net, x: net.gain / (net.gain - x.sigmoid() + 2), 1),
    every_broadcast=(lambda net, x: (x * net.gain + x[:, :1]) / (x[0, 0, 0].abs() + 1), 1),
    strided=(lambda _, x: (x[..., ::3, 1::2] + x[..., ::3, ::2]).transpose(1, 3).mul(2).clamp(-1, 2), 1),
    longer_than_a_kernel=(lambda _, x: (((((x + 1) * 2 + 1) * 2 + 1) * 2 + 1) * 2 + 1) * 2, 2),
    grows_on_the_way=(lambda _, x: x.mean((2, 3), keepdim=True).sigmoid() * x, 1),
    mixed_types=(lambda _, x: x * 2 + x.double(), 1),
    integers=(lambda _, x: (x > 0).long() * 2**40 + 1, 1),
    rounding_division=(lambda _, x: torch.div((x > 0).float() * 5, 2, rounding_mode="floor"), None),
    link_read_twice=(link_read_twice, None),
    started_in_place=(started_in_place, None),
    operand_changed_meanwhile=(operand_changed_meanwhile, None),
)
def test_pointwise_chains_are_joined_only_where_that_keeps_the_answer(check, function, fired):
    assert check(function).get("pointwise") == fired


@on_the_cpu
def test_the_kernels_of_a_gpu_work_in_fp16(check):
    def function(net, x):
        y = torch.cat([grown(net.halve(net.first(x).relu())), x], 1)
        return torch.cat([grown(y[..., ::2, ::2]), y], 1).mul(2).sigmoid() * x[:, :1]

    assert check(function, "fp16") == {"convolution": 2, "upsample_concat": 2, "pointwise": 1}


@on_the_cpu
def test_steps_in_a_branch_or_a_loop_join_none_outside_it(check):
    class Scripted(Net):
        def forward(self, x):
            y = self.first(x)
            skip = self.other(x)
            for _ in range(x.size(1)):
                y = (self.second(y) + skip).relu()
            z = self.second(y)
            return z.relu() if x.size(0) == 1 else x

    assert check(Scripted(None)) == {"convolution": 4}


@on_the_cpu
@pytest.mark.skipif(not VECTORS, reason="the FP32 rewrites need AVX2")
def test_a_rewrite_that_changes_the_answer_is_left_out_and_the_others_stay(open_model, rng):
    class CountsPlateaus(nn.Module):
        """A flat image gives equal sums, which Winograd's method rounds differently across a tile."""

        def __init__(self):
            super().__init__()
            self.convolution = nn.Conv2d(16, 16, 3)

        def forward(self, x):
            y = self.convolution(torch.ones_like(x[:, :1]).expand(-1, 16, -1, -1))
            return (y == y[:, :, :1, :1]) * 2.0 + x[:, :1, 2:, 2:]

    module = CountsPlateaus()
    model = open_model(module, RECIPE)
    assert model.description["rewrites"] == {"convolution": 1, "pointwise": 1}
    (warning,) = model.description["warnings"]
    assert 'without the rewrite "winograd"' in warning
    frame = reference.scene(rng, 50, 40)
    np.testing.assert_array_equal(model.run(frame)["tensors"]["output"], reference.infer(module, frame, RECIPE))
