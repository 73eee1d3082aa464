"""Runs a program's statements, leaving a Qiskit circuit."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

from openqasm3 import ast
from qiskit import QiskitError, QuantumCircuit
from qiskit.circuit import Barrier, ClassicalRegister, Clbit, Parameter, QuantumRegister, Qubit

from qutuner.circuits import limits
from qutuner.circuits.program_text import ProgramText
from qutuner.circuits.qasm3 import values
from qutuner.circuits.qasm3.evaluator import Variable, unsupported
from qutuner.circuits.qasm3.gates import GateCaller
from qutuner.circuits.qasm3.syntax import statements_of
from qutuner.circuits.qasm3.values import ProgramError
from qutuner.errors import InputError

_OPERATIONS_BEFORE_FORECAST = 20_000


class _Jump(Exception):
    """A `break`, `continue` or `return` on its way to the loop or subroutine that it ends."""

    def __init__(self, node: ast.Statement, value: Any = None) -> None:
        self.node, self.value = node, value


def read_qasm3(program: ProgramText) -> tuple[QuantumCircuit, tuple[str, ...], tuple[int, ...] | None]:
    """The circuit, warnings about what was left out, and the device qubits if the program names them."""
    interpreter = _Interpreter(program)
    statements = statements_of(program)
    try:
        layout = interpreter.declare_physical_qubits()
        for interpreter.line, statement in statements:
            interpreter.execute(statement)
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{interpreter.place}: the program has too many levels of nesting.") from None
    except (ProgramError, QiskitError, ArithmeticError, TypeError, ValueError) as error:
        raise InputError(f"{interpreter.place}: {getattr(error, 'message', error)}.") from None
    circuit = interpreter.circuit
    for unused in set(interpreter.inputs).difference(circuit.parameters):
        circuit.global_phase += 0 * unused  # Callers bind every input that they declared.
    return circuit, tuple(f"{place}: {text}" for text, place in interpreter.warnings.items()), layout


class _Interpreter(GateCaller):
    def __init__(self, program: ProgramText) -> None:
        super().__init__(program)
        self.inputs: list[Parameter] = []
        self._subroutines: dict[str, ast.SubroutineDefinition] = {}
        self._written: set[Clbit] = set()
        self._loop_branch: int | None = None  # Where the innermost loop is unrolled; None in a run-time loop.
        self._call_branch = 0
        self._result: tuple[str | None, Any] = (
            None,
            None,
        )  # The local that a subroutine returns, and to where.
        self._in_run_time_loop = False

    def declare_physical_qubits(self) -> tuple[int, ...] | None:
        """`$5` is qubit 5 of the circuit and of the device. The numbers that are skipped are idle qubits."""
        used = {int(index[:9]) for index in re.findall(r"\$(\d+)", self.program.text)}
        if re.search(r"(?:^|;)[ \t]*(?:qubit|qreg)\b", self.program.text, re.M):
            if used:
                raise ProgramError("physical qubits such as $0 cannot be mixed with declared ones")
            return None
        # A tuned file in which every gate cancelled names its qubits only in its comments.
        if not (used := used or set(self.program.record.initial_layout or ())):
            return None
        register = self._add_register(QuantumRegister, "physical qubits", max(used) + 1)
        self.scope.update({f"${index}": Variable(register[index]) for index in used})
        return tuple(range(register.size))

    def run(self, statements: Iterable[ast.Statement]) -> None:
        for statement in statements:
            self.line = statement.span.start_line if statement.span else self.line
            self.execute(statement)

    def execute(self, node: ast.Statement) -> None:
        if isinstance(node, ast.QuantumGate | ast.QuantumPhase):
            return self.call_gate(node)
        self.spend(1)
        match node:
            case ast.QuantumGateDefinition():
                self.define_gate(node)
            case ast.SubroutineDefinition():
                if self._subroutines.setdefault(node.name.name, node) is not node:
                    raise ProgramError(f"subroutine '{node.name.name}' is defined twice. Rename one")
            case ast.QubitDeclaration():
                size = self.width(node)
                register = self._add_register(QuantumRegister, node.qubit.name, size)
                self.declare(node.qubit.name, Variable(register[0] if size is None else register))
            case ast.IODeclaration(io_identifier=ast.IOKeyword.input):
                if not isinstance(node.type, ast.FloatType | ast.AngleType):
                    raise ProgramError("an input must be a float or an angle")
                self.inputs.append(Parameter(node.identifier.name))
                if isinstance(node.type, ast.AngleType):
                    self.angle_inputs.add(self.inputs[-1])
                self.declare(node.identifier.name, Variable(self.inputs[-1]))
            case ast.ClassicalDeclaration() | ast.IODeclaration() if isinstance(node.type, ast.BitType):
                self._declare_bits(node)
            case ast.ClassicalDeclaration() | ast.ConstantDeclaration() | ast.IODeclaration():
                self._declare_variable(node)
            case ast.AliasStatement():
                copied = self.measurements if self.copy_in(node.value) else None
                self.declare(node.target.name, Variable(self.value(node.value), measurements=copied))
            case ast.ClassicalAssignment():
                self._assign(node)
            case ast.QuantumMeasurementStatement(measure=ast.QuantumMeasurement() as measurement):
                self._measure(measurement, None if node.target is None else self.target(node.target))
            case ast.QuantumReset() | ast.QuantumBarrier() | ast.DelayInstruction():
                self._apply_non_gate(node)
            case ast.BranchingStatement():
                otherwise = partial(self._block, node.else_block) if node.else_block else None
                self._branch(self.value(node.condition), node.if_block, otherwise)
            case ast.SwitchStatement():
                self._switch(self.value(node.target), node.cases, node.default)
            case ast.ForInLoop():
                self._for(node)
            case ast.WhileLoop():
                self._while(node)
            case ast.BreakStatement() | ast.ContinueStatement() | ast.ReturnStatement():
                self._jump(node)
            case ast.ExpressionStatement():
                self.value(node.expression)
            case ast.CompoundStatement():
                self._block(node.statements)
            case ast.Box(duration=None):
                with self._run_time(self.circuit.box()):
                    self._block(node.body)
            case ast.Pragma():
                if re.match(r"braket\s+(?!result\b)", node.command):
                    raise ProgramError(f"the pragma '{node.command[:40]}' cannot be compiled. Remove it")
                self.warn("pragmas are not kept.")
            case _:
                raise unsupported(node)

    def call(self, node: ast.FunctionCall, destination: Any = None) -> Any:
        if (subroutine := self._subroutines.get(node.name.name)) is None:
            return super().call(node)
        if len(node.arguments) != len(subroutine.arguments):
            raise ProgramError(f"'{node.name.name}' takes {len(subroutine.arguments)} arguments")
        self.spend(len(node.arguments) + 1)
        names = {}
        for formal, argument in zip(subroutine.arguments, node.arguments, strict=True):
            names[formal.name.name] = variable = Variable(None, branch=self.branch)
            if isinstance(formal, ast.QuantumArgument):
                variable.value = self.value(argument)
            else:
                variable.kind, variable.width = formal.type, self.width(formal.type)
                self._store(variable, self.value(argument))
        last = subroutine.body[-1] if subroutine.body else None
        returned = getattr(last, "expression", None) if isinstance(last, ast.ReturnStatement) else None
        outer = self._call_branch, self._result, self.line
        self._call_branch = self.branch
        self._result = returned.name if isinstance(returned, ast.Identifier) else None, destination
        result = None
        try:
            with self.inner_scope(names, sees_locals=False):
                self.run(subroutine.body)
        except _Jump as jump:
            result = jump.value
        if isinstance(result, values.Truncated):
            result = self.converted(result, subroutine.return_type, None)
        self._call_branch, self._result, self.line = outer
        return result

    def _add_register(self, kind: Any, name: str, size: int | None) -> Any:
        size = 1 if size is None else size
        qubits, clbits = (size, 0) if kind is QuantumRegister else (0, size)
        limits.require_bits(self.place, self.circuit.num_qubits + qubits, self.circuit.num_clbits + clbits)
        taken = {register.name for register in (*self.circuit.qregs, *self.circuit.cregs)}
        register = kind(size, f"{name}_{len(taken)}" if name in taken else name)
        limits.require_within(self.place, len(taken), limits.MAX_QUBITS, "registers")
        self.circuit.add_register(register)
        return register

    def _declare_bits(self, node: ast.ClassicalDeclaration | ast.IODeclaration) -> None:
        name, size = node.identifier.name, self.width(node.type)
        initial = getattr(node, "init_expression", None)
        local, bits = self._result
        if name != local or bits is None or len(values.clbits(bits)) != (size or 1):
            register = self._add_register(ClassicalRegister, name, size)
            bits = register[0] if size is None else register
        elif not self._written.isdisjoint(values.clbits(bits)):
            raise ProgramError(
                f"'{name}' is returned into bits that were already measured, which is not supported"
            )
        self.declare(name, Variable(bits))
        if initial is not None:
            self._assign_bits(bits, initial)

    def _declare_variable(self, node: Any) -> None:
        variable = Variable(None, node.type, self.width(node.type), self.branch)
        if (initial := getattr(node, "init_expression", None)) is not None:
            self._store(variable, self.value(initial))
        if isinstance(node, ast.ConstantDeclaration):
            variable.kind = None
        self.declare(node.identifier.name, variable)

    def _store(self, variable: Variable, value: Any) -> None:
        variable.value = self.converted(value, variable.kind, variable.width)
        variable.measurements = self.measurements if values.is_measured(value) else None

    def _assign(self, node: ast.ClassicalAssignment) -> None:
        target, symbol = node.lvalue, node.op.name[:-1]
        name = target.name if isinstance(target, ast.Identifier) else target.name.name
        variable = self.variable(name)
        if variable.kind is None and values.is_measured(variable.value) and not symbol:
            return self._assign_bits(self.target(target), node.rvalue)
        if variable.kind is None or not isinstance(target, ast.Identifier):
            raise ProgramError(f"this assignment to '{name}' is not supported")
        if variable.branch != self.branch:
            raise ProgramError(f"'{name}' changes depending on a measurement, which is not supported")
        value = self.value(node.rvalue)
        self._store(variable, self.binary(symbol, self.value(target), value) if symbol else value)

    def _assign_bits(self, bits: Any, source: Any) -> None:
        if isinstance(source, ast.QuantumMeasurement):
            self._measure(source, bits)
            return
        value = self.call(source, bits) if isinstance(source, ast.FunctionCall) else self.value(source)
        if values.is_measured(value) and not hasattr(value, "type"):
            unchanged = values.clbits(value) == values.clbits(bits)
        else:
            fresh = self._written.isdisjoint(values.clbits(bits)) and not self._in_run_time_loop
            unchanged = fresh and isinstance(value, int) and not value
        if not unchanged:
            raise ProgramError("only a measurement can set a bit. Declare known values as const")

    def _measure(self, node: ast.QuantumMeasurement, target: Any) -> Any:
        qubits = values.qubits(self.value(node.qubit))
        if target is None:
            self.warn("a measurement with no target is stored in a register named 'meas'.")
            target = self._add_register(ClassicalRegister, "meas", len(qubits))
        clbits = values.clbits(target)
        if len(qubits) != len(clbits):
            raise ProgramError(f"{len(qubits)} qubits are measured into {len(clbits)} bits")
        self.spend(len(qubits) - 1)
        self.measurements += 1
        self._written.update(clbits)
        self.circuit.measure(qubits, clbits)
        return target

    def _apply_non_gate(self, node: ast.QuantumReset | ast.QuantumBarrier | ast.DelayInstruction) -> None:
        operands = node.qubits if isinstance(node.qubits, list) else [node.qubits]
        named = [qubit for operand in operands for qubit in values.qubits(self.value(operand))]
        qubits = list(dict.fromkeys(named)) or self.circuit.qubits
        if isinstance(node, ast.QuantumBarrier):
            return self._barrier(qubits)
        self.spend(len(qubits) - 1)
        if isinstance(node, ast.QuantumReset):
            self.circuit.reset(qubits)
        elif isinstance(duration := self.value(node.duration), ast.DurationLiteral):
            self._delay(duration, qubits)
        else:
            raise ProgramError("a delay needs a duration such as 100ns")

    def _barrier(self, qubits: Sequence[Qubit]) -> None:
        self.spend(len(qubits) // limits.BARRIER_QUBITS_PER_OPERATION)
        self.append(Barrier(len(qubits)), qubits)

    def _delay(self, duration: ast.DurationLiteral, qubits: Sequence[Qubit]) -> None:
        """On several qubits it starts and ends together, but Qiskit schedules each delay by itself."""
        if len(qubits) > 1:
            self._barrier(qubits)
        self.circuit.delay(duration.value, qubits, unit=duration.unit.name)
        if len(qubits) > 1:
            self._barrier(qubits)

    def _block(self, statements: Sequence[ast.Statement]) -> None:
        with self.inner_scope({}):
            self.run(statements)

    @contextmanager
    def _run_time(self, builder: Any) -> Iterator[Any]:
        self.branch += 1
        with builder as handle:
            yield handle
        self.branch -= 1

    def _branch(self, test: Any, then: Sequence[ast.Statement], otherwise: Callable[[], None] | None) -> None:
        if not values.is_measured(test):
            if values.integer(test):
                self._block(then)
            elif otherwise:
                otherwise()
            return
        with self._run_time(self.circuit.if_test(values.condition(test))) as else_builder:
            self._block(then)
        if otherwise:
            with self._run_time(else_builder):
                otherwise()

    def _switch(self, target: Any, cases: Sequence[Any], default: ast.CompoundStatement | None) -> None:
        """A chain of if and else, which more devices have than `switch`."""
        if not cases:
            return self._block(default.statements if default else [])
        labels, body = cases[0]
        tests = [values.binary("==", target, self.value(label)) for label in labels]
        rest = partial(self._switch, target, cases[1:], default) if cases[1:] or default else None
        with self.inner_scope({}):
            self._branch(reduce(partial(values.binary, "||"), tests), body.statements, rest)

    def _for(self, node: ast.ForInLoop) -> None:
        items = self.value(node.set_declaration)
        if isinstance(items, slice):
            items = values.inclusive_range(
                values.integer(items.start), values.integer(items.stop), items.step
            )
        elif isinstance(items, values.BitString):
            items = [values.element(items, place) for place in range(items.width)]
        start, line, first_turn = self.spent, self.line, 0
        limits.require_operations(self.place, len(items))
        for done, item in enumerate(items, 1):
            variable = Variable(None, node.type, self.width(node.type), self.branch)
            self._store(variable, item)
            if not self._turn(node.block, {node.identifier.name: variable}):
                break
            spent = self.spent - start
            first_turn = first_turn or spent
            if spent > _OPERATIONS_BEFORE_FORECAST and done > 1:
                # Turns that shrink, as in a Fourier transform, come to about half the forecast.
                forecast = spent * len(items) // done // (1 if spent >= first_turn * done else 2)
                if forecast > limits.MAX_OPERATIONS:
                    limits.require_operations(self.program.place(line), forecast)

    def _while(self, node: ast.WhileLoop) -> None:
        turns = 0
        while not values.is_measured(test := self.value(node.while_condition)):
            turns += 1
            if turns > _OPERATIONS_BEFORE_FORECAST:
                limits.require_within(self.place, turns, _OPERATIONS_BEFORE_FORECAST, "turns of a while loop")
            if not values.integer(test) or not self._turn(node.block, {}):
                return
        outer = self._loop_branch, self._in_run_time_loop
        self._loop_branch, self._in_run_time_loop = None, True
        self.measurements += 1  # A copy of bits goes stale in the second turn, so test for that now.
        with self._run_time(self.circuit.while_loop(values.condition(self.value(node.while_condition)))):
            self._block(node.block)
        self._loop_branch, self._in_run_time_loop = outer

    def _turn(self, body: Sequence[ast.Statement], names: dict[str, Variable]) -> bool:
        """Unroll one turn of a loop, and say whether the loop goes on."""
        if not body:
            self.spend(1)
        outer, self._loop_branch = self._loop_branch, self.branch
        try:
            with self.inner_scope(names):
                self.run(body)
        except _Jump as jump:
            if isinstance(jump.node, ast.ReturnStatement):
                raise
            return isinstance(jump.node, ast.ContinueStatement)
        finally:
            self._loop_branch = outer
        return True

    def _jump(self, node: ast.BreakStatement | ast.ContinueStatement | ast.ReturnStatement) -> None:
        returning = isinstance(node, ast.ReturnStatement)
        if not returning and self._loop_branch is None:
            (
                self.circuit.break_loop
                if isinstance(node, ast.BreakStatement)
                else self.circuit.continue_loop
            )()
            return
        if self.branch != (self._call_branch if returning else self._loop_branch):
            raise ProgramError("leaving an unrolled loop or a subroutine on a measured bit is not supported")
        if not isinstance(node, ast.ReturnStatement) or node.expression is None:
            raise _Jump(node)
        if not isinstance(node.expression, ast.QuantumMeasurement):
            raise _Jump(node, self.value(node.expression))
        raise _Jump(node, self._measure(node.expression, self._result[1]))
