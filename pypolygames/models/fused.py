"""The default network's blocks for inference on NVIDIA's GPUs.

A bias, a skip and a ReLU each read and write the whole trunk, and together take longer than the
convolution. cuDNN can do them as a part of it.
"""

import torch
from torch import Tensor, nn

from pypolygames.models.layers import pool
from pypolygames.models.resnet import Block, ResNet


class FusedBlock(nn.Module):
    """It takes over the layers of a block whose norms are folded, under the same names."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self.first, self.second, self.pool = block.first, block.second, block.pool
        self.padding = [block.first.conv.kernel_size[0] // 2] * 2

    def forward(self, trunk: Tensor) -> Tensor:
        ones, weight, bias = [1, 1], self.first.conv.weight, self.first.conv.bias
        assert bias is not None
        if self.pool is None:
            inner = torch.cudnn_convolution_relu(trunk, weight, bias, ones, self.padding, ones, 1)
        else:
            shift = (self.pool(pool(trunk)) + bias)[:, :, None, None]
            inner = torch.conv2d(trunk, weight, None, ones, self.padding).add_(shift).relu_()
        return torch.cudnn_convolution_add_relu(
            inner,
            self.second.conv.weight,
            trunk,
            1.0,
            self.second.conv.bias,
            ones,
            self.padding,
            ones,
            1,
        )


def fuse_blocks(folded: nn.Module) -> None:
    """Any other network stays as it is, and so does this one on AMD's GPUs."""
    if type(folded) is ResNet and torch.version.hip is None:
        blocks = (block for block in folded.blocks if isinstance(block, Block))
        folded.blocks = nn.Sequential(*map(FusedBlock, blocks))
