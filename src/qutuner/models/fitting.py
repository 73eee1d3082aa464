"""The training loop that both models share: early stopping, checkpoints and mixed precision."""

from __future__ import annotations

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


@dataclass(frozen=True, kw_only=True)
class Schedule:
    learning_rate: float
    weight_decay: float
    batch_size: int
    max_epochs: int
    patience: int
    decays: bool = False  # Whether the rate falls along a cosine, to nothing at `max_epochs`.


@dataclass(frozen=True)
class Split:
    training: np.ndarray
    validation: np.ndarray


def accelerator() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // size))


def fit(
    model: nn.Module,
    loss_of: Callable[[np.ndarray], Tensor],
    split: Split,
    schedule: Schedule,
    *,
    seed: int,
    checkpoint: Path,
) -> list[dict[str, float]]:
    """Train, leave the model at its best epoch, and return each epoch's losses.

    Epoch 0 is the untrained model, which is kept if no epoch beats it. A run that finds `checkpoint`
    continues from it, and ends as an unbroken run would.
    """
    device = next(model.parameters()).device
    mixed = device.type == "cuda"
    optimiser = torch.optim.AdamW(
        model.parameters(), lr=schedule.learning_rate, weight_decay=schedule.weight_decay
    )
    scaler = torch.amp.GradScaler(device.type, enabled=mixed)
    parts: dict[str, Any] = {"model": model, "optimiser": optimiser, "scaler": scaler}

    def learn(rows: np.ndarray) -> float:
        optimiser.zero_grad()
        with torch.autocast(device.type, enabled=mixed):
            loss = loss_of(rows)
        scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimiser)
        scaler.update()
        return loss.item() * len(rows)

    def measure(rows: np.ndarray) -> float:
        model.eval()
        with torch.no_grad():
            return sum(loss_of(some).item() * len(some) for some in batches(rows, schedule.batch_size)) / len(
                rows
            )

    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        best, history = saved["best"], saved["history"]
    else:
        best = deepcopy(model.state_dict())
        history = [{"epoch": 0, "training": measure(split.training), "validation": measure(split.validation)}]

    while (epoch := len(history)) <= min(schedule.max_epochs, best_epoch(history) + schedule.patience):
        torch.manual_seed(seed + epoch)
        model.train()
        if schedule.decays:
            share = (1 + math.cos(math.pi * (epoch - 1) / schedule.max_epochs)) / 2
            optimiser.param_groups[0]["lr"] = share * schedule.learning_rate
        order = np.random.default_rng([seed, epoch]).permutation(split.training)
        training = sum(learn(rows) for rows in batches(order, schedule.batch_size)) / len(order)
        history.append({"epoch": epoch, "training": training, "validation": measure(split.validation)})
        if best_epoch(history) == epoch:
            best = deepcopy(model.state_dict())
        states = {name: part.state_dict() for name, part in parts.items()}
        _save(states | {"best": best, "history": history}, checkpoint)

    model.load_state_dict(best)
    model.eval()
    return history


def best_epoch(history: list[dict[str, float]]) -> int:
    return int(np.nanargmin([epoch["validation"] for epoch in history]))


def _save(state: dict[str, Any], checkpoint: Path) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    partial = checkpoint.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(checkpoint)
