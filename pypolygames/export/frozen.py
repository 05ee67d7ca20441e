"""The form in which a network leaves: with no gradients, no batch norm and plain outputs."""

import torch
from torch import Tensor, nn

from pypolygames.checkpoint.format import Checkpoint
from pypolygames.models.spec import ModelSpec
from pypolygames.models.weights import folded


class FrozenNetwork(nn.Module):
    """Maps planes [N, C, H, W] to the policy's logits, and to returns counted from the mover."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.two_player_zero_sum = checkpoint.spec.game.is_two_player_zero_sum
        self.network = folded(checkpoint.spec.build(checkpoint.weights))
        for name, layer in list(self.network.named_modules()):
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d) and layer.track_running_stats:
                self.network.set_submodule(name, _Affine(layer))
        for weight in self.parameters():
            weight.data = weight.data.contiguous()
        self.eval().requires_grad_(False)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.network(planes)
        value = outputs["value"]
        if not self.two_player_zero_sum:
            return outputs["policy"], value.tanh()
        chances = value.softmax(1)
        own = value.tanh() if value.shape[1] == 1 else chances[:, :1] - chances[:, 2:]
        return outputs["policy"], torch.cat([own, -own], 1)


class _Affine(nn.Module):
    """What a batch norm comes to, where no convolution can take it in."""

    def __init__(self, norm: nn.BatchNorm1d | nn.BatchNorm2d) -> None:
        super().__init__()
        assert norm.running_mean is not None and norm.running_var is not None
        scale = (norm.running_var + norm.eps).rsqrt() * (norm.weight if norm.affine else 1)
        shift = (norm.bias if norm.affine else 0) - norm.running_mean * scale
        self.scale, self.shift = nn.Buffer(scale.detach()), nn.Buffer(shift.detach())

    def forward(self, features: Tensor) -> Tensor:
        return (features.transpose(1, -1) * self.scale + self.shift).transpose(1, -1)


def other_board(spec: ModelSpec, frozen: FrozenNetwork) -> Tensor | None:
    """Planes of another size, if the network takes them."""
    encoder = spec.encoder
    height, width = encoder.height + 1, encoder.width + 2
    planes = torch.rand(3, encoder.channels, height, width, generator=torch.Generator()).round()
    try:
        policy, _ = frozen(planes)
    except Exception:  # a user's own network may refuse in any way
        return None
    logits = encoder.policy_planes * height * width + encoder.extra_logits
    return planes if encoder.policy_planes and policy.shape[1] == logits else None
