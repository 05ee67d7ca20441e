"""A user's network, with one number for a duel's value."""

from torch import Tensor, nn


class Net(nn.Module):
    def __init__(self, inputs: int, height: int, width: int, logits: int) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs * height * width, logits + 1)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        outputs = self.dense(planes.flatten(1))
        return {"policy": outputs[:, 1:], "value": outputs[:, :1]}
