"""The shapes of the weights of the networks that run natively, which can be known without torch."""

from pypolygames import _core
from pypolygames.params.model import ModelSettings

# The second block, and every third after it, sees the whole board through pooling.
POOLING_PERIOD = 3
# A dense policy reads up to this many features of each cell, within this many weights.
DENSE_FEATURES = 16
DENSE_WEIGHTS = 1 << 20
TABLE_LANES, ROW_BITS, MOVE_BITS = 32, 15, 17

Shapes = dict[str, tuple[int, ...]]


def policy_features(encoder: _core.Encoder, channels: int) -> int:
    """The outputs, at each cell, of the first layer of the default network's policy."""
    if encoder.policy_planes:
        return encoder.policy_planes
    cells = encoder.width * encoder.height
    affordable = max(1, DENSE_WEIGHTS // (cells * encoder.extra_logits))
    return min(DENSE_FEATURES, affordable) if cells > 1 else channels


def predicted_planes(encoder: _core.Encoder) -> int:
    """Of a later position. Input features would crowd out what they follow from."""
    planes = encoder.bit_planes - encoder.feature_planes + encoder.field_planes
    return planes or encoder.channels  # with no board, its numbers


def resnet_shapes(game: _core.Game, encoder: _core.Encoder, settings: ModelSettings) -> Shapes:
    width, cells, shapes = settings.channels, encoder.width * encoder.height, Shapes()

    def convolution(name: str, inputs: int) -> None:
        shapes[f"{name}.conv.weight"] = width, inputs, *[3 if cells > 1 else 1] * 2
        for part in "weight", "bias", "running_mean", "running_var":
            shapes[f"{name}.norm.{part}"] = (width,)
        shapes[f"{name}.norm.num_batches_tracked"] = ()

    def linear(name: str, inputs: int, outputs: int) -> None:
        if outputs:
            shapes.update({f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)})

    convolution("stem", encoder.channels)
    for i in range(settings.blocks):
        convolution(f"blocks.{i}.first", width)
        convolution(f"blocks.{i}.second", width)
        linear(f"blocks.{i}.pool", 2 * width, width * (cells > 1 and i % POOLING_PERIOD == 1))
    linear("policy", width, features := policy_features(encoder, width))
    if encoder.policy_planes:
        linear("extra_logits", 2 * width, encoder.extra_logits)
    else:
        linear("dense_policy", cells * features, encoder.extra_logits)
    linear("value_hidden", 2 * width, 2 * width)
    linear("value", 2 * width, game.value_outputs)
    planes = predicted_planes(encoder)
    linear("foresight.heads.end_state", width, planes * settings.predict_end_state)
    linear("foresight.heads.next_states", width, planes * settings.predict_n_states)
    return shapes


def table_inputs(encoder: _core.Encoder) -> int:
    cells = encoder.width * encoder.height
    return (encoder.bit_planes + encoder.field_planes) * cells + encoder.number_planes


def table_shapes(encoder: _core.Encoder) -> Shapes:
    """Less those of its layout, which random games decide, and the evaluator checks."""
    return {
        "value.rows": (1 << ROW_BITS, TABLE_LANES),
        "value.planes": (encoder.channels, TABLE_LANES),
        "value.placed": (table_inputs(encoder), TABLE_LANES),
        "value.gains": (encoder.channels, TABLE_LANES),
        "moves.rows": (1 << MOVE_BITS,),
        "moves.biases": (encoder.logits,),
    }
