"""The paper's two encoders. Each maps images (n, height, width) to feature maps (n, h, w, channels)."""

from typing import Literal

from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from kinetune_ml.signals.layout import Frozen

EncoderName = Literal["dense", "conv"]
ImageShape = tuple[int, int]
#: The width of every convolution, as in the paper.
CONV_CHANNELS = 64


class EncoderOptions(Frozen):
    encoder: EncoderName = "dense"
    hidden: int = Field(default=1200, ge=1, le=4096, description="The width of the dense encoder.")


def conv_padding(image: ImageShape) -> ImageShape:
    """Return the convolution's padding: zero, as in the paper, unless a side is too short to convolve and pool."""
    height, width = (max(0, (5 - side) // 2) for side in image)
    return height, width


def conv_output(image: ImageShape) -> tuple[int, int, int]:
    """Return the (height, width, channels) of the convolutional encoder's feature map."""
    height, width = ((side + 2 * pad - 2) // 2 for side, pad in zip(image, conv_padding(image), strict=True))
    return height, width, CONV_CHANNELS


def one_channel(images: Tensor) -> Tensor:
    """Return images as (n, 1, height, width), with the channels-last memory layout that is fastest in torch."""
    return images[..., None].permute(0, 3, 1, 2)


class DenseEncoder(nn.Module):
    """Linear, ReLU, batch norm."""

    def __init__(self, image: ImageShape, hidden: int) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(image[0] * image[1], hidden), nn.BatchNorm1d(hidden)
        self.output = (1, 1, hidden)

    def forward(self, images: Tensor) -> Tensor:
        return self.norm(self.linear(images.flatten(1)).relu())[:, None, None]


class ConvEncoder(nn.Module):
    """Conv 3x3, batch norm, ReLU, 2x2 max pool. The last two commute, and pooling first is less work."""

    def __init__(self, image: ImageShape) -> None:
        super().__init__()
        self.conv = nn.Conv2d(1, CONV_CHANNELS, 3, padding=conv_padding(image), bias=False)
        self.norm = nn.BatchNorm2d(CONV_CHANNELS)
        self.output = conv_output(image)

    def forward(self, images: Tensor) -> Tensor:
        return functional.max_pool2d(self.norm(self.conv(one_channel(images))), 2).relu().permute(0, 2, 3, 1)


def make_encoder(name: EncoderName, image: ImageShape, hidden: int) -> DenseEncoder | ConvEncoder:
    return DenseEncoder(image, hidden) if name == "dense" else ConvEncoder(image)
