from __future__ import annotations

from qutuner.verify.pieces.piece import PieceMethod

METHODS: tuple[PieceMethod, ...] = ()
