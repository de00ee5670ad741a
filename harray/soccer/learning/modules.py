"""The layers of `layers` as torch modules, made from and stored as the same arrays."""

from typing import Any

import numpy as np
import torch
from torch import nn

from harray.runtime.storage.model_file import Arrays
from harray.soccer.learning.layers import LstmLayers, layers_named


def low_precision(device: torch.device) -> Any:
    """A block whose matrix products run in bfloat16, where the hardware makes that faster."""
    if device.type == "cuda":
        faster = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        faster = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=faster)


def _linear(matrix: np.ndarray, bias: np.ndarray | None = None) -> nn.Linear:
    layer = nn.Linear(*matrix.shape, bias=False, device="meta")
    layer.weight = nn.Parameter(torch.tensor(matrix.T.copy()))
    if bias is not None:
        layer.bias = nn.Parameter(torch.tensor(bias))
    return layer


def _array(parameter: torch.Tensor) -> np.ndarray:
    return np.array(parameter.detach().cpu().numpy().T, order="C")


class Dense(nn.Sequential):
    """Linear layers with ReLU between them."""

    def __init__(self, weights: Arrays, name: str) -> None:
        first, *later = (_linear(*layer) for layer in layers_named(weights, name))
        super().__init__(first, *(module for layer in later for module in (nn.ReLU(), layer)))
        self._name = name

    def arrays(self) -> Arrays:
        layers = enumerate(layer for layer in self if isinstance(layer, nn.Linear))
        return {
            f"{self._name}{index}.{part}": _array(parameter)
            for index, layer in layers
            for part, parameter in layer.named_parameters()
        }


class Lstm(nn.Module):
    """An LSTM's gates, and a linear layer after it."""

    def __init__(self, weights: Arrays) -> None:
        super().__init__()
        self.input, self.output = Dense(weights, "input"), Dense(weights, "output")
        self.recurrent = _linear(weights["recurrent"])

    def layers(self) -> LstmLayers:
        return LstmLayers(self.input, self.recurrent, self.output)

    def arrays(self) -> Arrays:
        recurrent = {"recurrent": _array(self.recurrent.weight)}
        return self.input.arrays() | recurrent | self.output.arrays()
