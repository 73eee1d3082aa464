import numpy as np
from numpy.typing import NDArray

class OutOfBudget(Exception): ...

class Budget:
    """Work left, in complex multiplications. The clock is read only if `seconds` is given."""

    def __init__(self, work: float, seconds: float | None, /) -> None: ...
    @property
    def work(self) -> float: ...
    def spend(self, work: float, /) -> None: ...

class Fused:
    """Gates merged into blocks of up to three wires, with swaps turned into renaming."""

    def __init__(self, rows: NDArray[np.float64], width: int, budget: Budget, /) -> None: ...
    def fold_known(self, known: list[bool], budget: Budget, /) -> Fused:
        """Without the blocks that cannot entangle the wires that are known to start as |0>."""
    def light_cone(self, wires: list[int], /) -> Fused:
        """Without the blocks that cannot influence these wires at the end."""
    def dense_cost(self, wanted: list[int], /) -> tuple[int, float]:
        """The number of bits and the work that `simulate` would need."""
    def simulate(
        self, wanted: list[int], budget: Budget, /
    ) -> tuple[NDArray[np.complex128], list[int], list[float]]:
        """From |0...0>: the amplitudes, each wire's bit in them, and for one left out (-1) its chance of 0."""
    def evolve(self, state: NDArray[np.complex128], budget: Budget, /) -> NDArray[np.complex128]: ...
