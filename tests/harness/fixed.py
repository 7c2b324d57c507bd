"""Networks whose outputs a test chooses."""

import torch


class Fixed(torch.nn.Module):
    def __init__(self, *outputs):
        super().__init__()
        self.outputs = [torch.as_tensor(output) for output in outputs]

    def forward(self, image):
        # Made from the image, so that freezing folds nothing away.
        return [output + (image.flatten()[0] * 0).to(output.dtype) for output in self.outputs]


class Applied(torch.nn.Module):
    """A function of the image."""

    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, image):
        return self.function(image)


def traced(function, shape=(1, 3, 48, 64)):
    """A network from a function of the image."""
    return torch.jit.trace(Applied(function).eval(), torch.rand(shape), check_trace=False, strict=False)


def judged(model, frame):
    """The verdict, and the text of its reasons."""
    result = model.examine(frame)["json"]
    return result["verdict"], str(result.get("reasons"))
