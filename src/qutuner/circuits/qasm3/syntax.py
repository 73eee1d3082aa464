"""From text to statements. The reference parser is slow, so lines that are one plain call bypass it."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from antlr4 import CommonTokenStream, InputStream, PredictionMode
from antlr4.error.ErrorListener import ErrorListener
from openqasm3 import ast
from openqasm3.parser import QASM3ParsingError, QASMNodeVisitor, qasm3Lexer, qasm3Parser

from qutuner.circuits import limits
from qutuner.circuits.program_text import ProgramText, blank
from qutuner.circuits.qasm2 import OPAQUE
from qutuner.errors import InputError

MAX_PARSED_BYTES = 2**20

_DEEP_BRACKETS = re.compile(rf"(?:[({{]\s*+){{{limits.MAX_NESTING + 1}}}")
_BIT = r"(?:[A-Za-z_]\w*+\[\d{1,9}\]|\$\d{1,9})"
_NUMBER = r"(?:\d{1,30}(?:\.\d*+)?(?:[eE][-+]?\d{1,3})?|pi)"
_ANGLE = rf"-?{_NUMBER}(?:[*/]-?{_NUMBER}){{0,3}}"
_KEYWORD = (
    r"(?:barrier|creg|gphase|measure|nop|qreg|qubit|bit|u?int|float|angle|bool|reset|return|else|let)\b"
)
_CALL = re.compile(
    rf"(?!{_KEYWORD})([A-Za-z_]\w*+)(?:\(({_ANGLE}(?:, ?{_ANGLE})*+)\) ?| )({_BIT}(?:, ?{_BIT})*+);", re.A
)


def statements_of(program: ProgramText) -> Iterator[tuple[int, ast.Statement]]:
    """Each top-level statement with its line, in order."""
    text = program.text
    if program.version == 2:
        text = OPAQUE.sub(blank, text).replace("^", "**")
    limits.require_operations(program.name, text.count(";"))
    lines = text.split("\n")
    calls = []
    depth, between_statements = 0, True
    for index, line in enumerate(lines):
        if not (line := line.strip()):
            continue
        if between_statements and not depth and (call := _CALL.fullmatch(line)):
            calls.append((index + 1, call))
            lines[index] = ""
        else:
            depth += line.count("{") - line.count("}")
            between_statements = line.endswith((";", "}"))
    parsed = _parse(program, "\n".join(lines))
    return heapq.merge(
        ((line, _gate_call(*call.groups())) for line, call in calls),
        ((statement.span.start_line if statement.span else 1, statement) for statement in parsed),
        key=lambda entry: entry[0],
    )


def _parse(program: ProgramText, text: str) -> list[ast.Statement]:
    if not text.strip():
        return []
    if len("".join(text.split())) > MAX_PARSED_BYTES:
        raise InputError(
            f"{program.name}: more than {MAX_PARSED_BYTES // 2**20} MiB of this program is not "
            "plain gate calls, one to a line, which is the limit. Use QPY or standard OpenQASM 2."
        )
    if _DEEP_BRACKETS.search(text):
        limits.require_nesting(program.name, limits.MAX_NESTING + 1)
    try:
        try:
            tree = _parse_tree(
                text, PredictionMode.SLL
            )  # Much faster, but it gives up on a few valid programs.
        except QASM3ParsingError:
            tree = _parse_tree(text, PredictionMode.LL)
        return QASMNodeVisitor().visitProgram(tree).statements
    except RecursionError:
        raise InputError(f"{program.name}: expressions or blocks have too many levels of nesting.") from None
    except QASM3ParsingError as error:
        raise InputError(f"{program.place(error.line or 1)}: {str(error).partition(': ')[2]}.") from None


class _StopAtError(ErrorListener):
    def syntaxError(self, recognizer: Any, token: Any, line: int, column: int, message: str, _: Any) -> None:
        found = (
            f" at '{token.text[:40]}'" if token and not message.startswith("missing") else f": {message[:80]}"
        )
        raise QASM3ParsingError(f"syntax error{found}", line)


def _parse_tree(text: str, mode: PredictionMode) -> Any:
    """As `openqasm3.parse` does, but with errors raised and never printed."""
    lexer = qasm3Lexer(InputStream(text))
    parser = qasm3Parser(CommonTokenStream(lexer))
    parser._interp.predictionMode = mode
    for recognizer in (lexer, parser):
        recognizer.removeErrorListeners()
        recognizer.addErrorListener(_StopAtError())
    return parser.program()


def _gate_call(name: str, angles: str | None, qubits: str) -> ast.QuantumGate:
    arguments = [_angle(angle.strip()) for angle in angles.split(",")] if angles else []
    return ast.QuantumGate([], ast.Identifier(name), arguments, [_bit(q.strip()) for q in qubits.split(",")])


@lru_cache(maxsize=4096)
def _bit(text: str) -> ast.Identifier | ast.IndexedIdentifier:
    name, _, index = text.partition("[")
    if not index:
        return ast.Identifier(name)
    return ast.IndexedIdentifier(ast.Identifier(name), [[ast.IntegerLiteral(int(index[:-1]))]])


@lru_cache(maxsize=4096)
def _angle(text: str) -> ast.Expression:
    if (split := max(text.rfind("*"), text.rfind("/"))) > 0:
        return ast.BinaryExpression(
            ast.BinaryOperator[text[split]], _angle(text[:split]), _angle(text[split + 1 :])
        )
    if text.startswith("-"):
        return ast.UnaryExpression(ast.UnaryOperator["-"], _angle(text[1:]))
    if text == "pi":
        return ast.Identifier(text)
    return ast.IntegerLiteral(int(text)) if text.isdigit() else ast.FloatLiteral(float(text))
