from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CircuitFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CIRCUIT_FORMAT_UNSPECIFIED: _ClassVar[CircuitFormat]
    CIRCUIT_FORMAT_QASM2: _ClassVar[CircuitFormat]
    CIRCUIT_FORMAT_QASM3: _ClassVar[CircuitFormat]
    CIRCUIT_FORMAT_QPY: _ClassVar[CircuitFormat]

class Verification(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERIFICATION_UNSPECIFIED: _ClassVar[Verification]
    VERIFICATION_PROVED: _ClassVar[Verification]
    VERIFICATION_SAMPLED: _ClassVar[Verification]
    VERIFICATION_TRUSTED: _ClassVar[Verification]
CIRCUIT_FORMAT_UNSPECIFIED: CircuitFormat
CIRCUIT_FORMAT_QASM2: CircuitFormat
CIRCUIT_FORMAT_QASM3: CircuitFormat
CIRCUIT_FORMAT_QPY: CircuitFormat
VERIFICATION_UNSPECIFIED: Verification
VERIFICATION_PROVED: Verification
VERIFICATION_SAMPLED: Verification
VERIFICATION_TRUSTED: Verification

class TuneRequest(_message.Message):
    __slots__ = ("circuit", "device", "options", "model_version", "output_format")
    CIRCUIT_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FORMAT_FIELD_NUMBER: _ClassVar[int]
    circuit: Circuit
    device: Device
    options: Options
    model_version: str
    output_format: CircuitFormat
    def __init__(self, circuit: _Optional[_Union[Circuit, _Mapping]] = ..., device: _Optional[_Union[Device, _Mapping]] = ..., options: _Optional[_Union[Options, _Mapping]] = ..., model_version: _Optional[str] = ..., output_format: _Optional[_Union[CircuitFormat, str]] = ...) -> None: ...

class TuneBatchRequest(_message.Message):
    __slots__ = ("circuits", "device", "options", "model_version", "output_format", "same_layout")
    CIRCUITS_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FORMAT_FIELD_NUMBER: _ClassVar[int]
    SAME_LAYOUT_FIELD_NUMBER: _ClassVar[int]
    circuits: _containers.RepeatedCompositeFieldContainer[Circuit]
    device: Device
    options: Options
    model_version: str
    output_format: CircuitFormat
    same_layout: bool
    def __init__(self, circuits: _Optional[_Iterable[_Union[Circuit, _Mapping]]] = ..., device: _Optional[_Union[Device, _Mapping]] = ..., options: _Optional[_Union[Options, _Mapping]] = ..., model_version: _Optional[str] = ..., output_format: _Optional[_Union[CircuitFormat, str]] = ..., same_layout: _Optional[bool] = ...) -> None: ...

class Circuit(_message.Message):
    __slots__ = ("qasm", "file", "name")
    QASM_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    qasm: str
    file: bytes
    name: str
    def __init__(self, qasm: _Optional[str] = ..., file: _Optional[bytes] = ..., name: _Optional[str] = ...) -> None: ...

class Device(_message.Message):
    __slots__ = ("name", "description_json", "none")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_JSON_FIELD_NUMBER: _ClassVar[int]
    NONE_FIELD_NUMBER: _ClassVar[int]
    name: str
    description_json: str
    none: bool
    def __init__(self, name: _Optional[str] = ..., description_json: _Optional[str] = ..., none: _Optional[bool] = ...) -> None: ...

class Options(_message.Message):
    __slots__ = ("compiler", "objective", "preset", "budget_s", "max_evaluations", "seed", "qubits_initially_zero", "initial_layout", "measured_bits_only", "tolerance", "qubits")
    COMPILER_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
    PRESET_FIELD_NUMBER: _ClassVar[int]
    BUDGET_S_FIELD_NUMBER: _ClassVar[int]
    MAX_EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    QUBITS_INITIALLY_ZERO_FIELD_NUMBER: _ClassVar[int]
    INITIAL_LAYOUT_FIELD_NUMBER: _ClassVar[int]
    MEASURED_BITS_ONLY_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    QUBITS_FIELD_NUMBER: _ClassVar[int]
    compiler: str
    objective: str
    preset: str
    budget_s: float
    max_evaluations: int
    seed: int
    qubits_initially_zero: bool
    initial_layout: _containers.RepeatedScalarFieldContainer[int]
    measured_bits_only: bool
    tolerance: float
    qubits: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, compiler: _Optional[str] = ..., objective: _Optional[str] = ..., preset: _Optional[str] = ..., budget_s: _Optional[float] = ..., max_evaluations: _Optional[int] = ..., seed: _Optional[int] = ..., qubits_initially_zero: _Optional[bool] = ..., initial_layout: _Optional[_Iterable[int]] = ..., measured_bits_only: _Optional[bool] = ..., tolerance: _Optional[float] = ..., qubits: _Optional[_Iterable[int]] = ...) -> None: ...

class TuneReply(_message.Message):
    __slots__ = ("circuit", "initial_layout", "final_layout", "cost", "baseline_cost", "score", "recipe", "verification", "verification_method", "qubits_initially_zero", "model_name", "model_version", "compiler", "compiler_version", "evaluations", "seconds", "warnings", "report_json", "measured_bits_only", "baseline_stand_in", "tolerance")
    CIRCUIT_FIELD_NUMBER: _ClassVar[int]
    INITIAL_LAYOUT_FIELD_NUMBER: _ClassVar[int]
    FINAL_LAYOUT_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    BASELINE_COST_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    RECIPE_FIELD_NUMBER: _ClassVar[int]
    VERIFICATION_FIELD_NUMBER: _ClassVar[int]
    VERIFICATION_METHOD_FIELD_NUMBER: _ClassVar[int]
    QUBITS_INITIALLY_ZERO_FIELD_NUMBER: _ClassVar[int]
    MODEL_NAME_FIELD_NUMBER: _ClassVar[int]
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    COMPILER_FIELD_NUMBER: _ClassVar[int]
    COMPILER_VERSION_FIELD_NUMBER: _ClassVar[int]
    EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    REPORT_JSON_FIELD_NUMBER: _ClassVar[int]
    MEASURED_BITS_ONLY_FIELD_NUMBER: _ClassVar[int]
    BASELINE_STAND_IN_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    circuit: Circuit
    initial_layout: _containers.RepeatedScalarFieldContainer[int]
    final_layout: _containers.RepeatedScalarFieldContainer[int]
    cost: Cost
    baseline_cost: Cost
    score: float
    recipe: Recipe
    verification: Verification
    verification_method: str
    qubits_initially_zero: bool
    model_name: str
    model_version: str
    compiler: str
    compiler_version: str
    evaluations: int
    seconds: float
    warnings: _containers.RepeatedScalarFieldContainer[str]
    report_json: str
    measured_bits_only: bool
    baseline_stand_in: str
    tolerance: float
    def __init__(self, circuit: _Optional[_Union[Circuit, _Mapping]] = ..., initial_layout: _Optional[_Iterable[int]] = ..., final_layout: _Optional[_Iterable[int]] = ..., cost: _Optional[_Union[Cost, _Mapping]] = ..., baseline_cost: _Optional[_Union[Cost, _Mapping]] = ..., score: _Optional[float] = ..., recipe: _Optional[_Union[Recipe, _Mapping]] = ..., verification: _Optional[_Union[Verification, str]] = ..., verification_method: _Optional[str] = ..., qubits_initially_zero: _Optional[bool] = ..., model_name: _Optional[str] = ..., model_version: _Optional[str] = ..., compiler: _Optional[str] = ..., compiler_version: _Optional[str] = ..., evaluations: _Optional[int] = ..., seconds: _Optional[float] = ..., warnings: _Optional[_Iterable[str]] = ..., report_json: _Optional[str] = ..., measured_bits_only: _Optional[bool] = ..., baseline_stand_in: _Optional[str] = ..., tolerance: _Optional[float] = ...) -> None: ...

class Cost(_message.Message):
    __slots__ = ("two_qubit", "one_qubit", "depth", "log_fidelity", "uses_dead_coupler", "two_qubit_depth", "distinct_layers", "duration_s", "idle_log_fidelity", "t_gates")
    TWO_QUBIT_FIELD_NUMBER: _ClassVar[int]
    ONE_QUBIT_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    LOG_FIDELITY_FIELD_NUMBER: _ClassVar[int]
    USES_DEAD_COUPLER_FIELD_NUMBER: _ClassVar[int]
    TWO_QUBIT_DEPTH_FIELD_NUMBER: _ClassVar[int]
    DISTINCT_LAYERS_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    IDLE_LOG_FIDELITY_FIELD_NUMBER: _ClassVar[int]
    T_GATES_FIELD_NUMBER: _ClassVar[int]
    two_qubit: int
    one_qubit: int
    depth: int
    log_fidelity: float
    uses_dead_coupler: bool
    two_qubit_depth: int
    distinct_layers: int
    duration_s: float
    idle_log_fidelity: float
    t_gates: int
    def __init__(self, two_qubit: _Optional[int] = ..., one_qubit: _Optional[int] = ..., depth: _Optional[int] = ..., log_fidelity: _Optional[float] = ..., uses_dead_coupler: _Optional[bool] = ..., two_qubit_depth: _Optional[int] = ..., distinct_layers: _Optional[int] = ..., duration_s: _Optional[float] = ..., idle_log_fidelity: _Optional[float] = ..., t_gates: _Optional[int] = ...) -> None: ...

class Recipe(_message.Message):
    __slots__ = ("before", "router", "seed", "after", "json")
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    ROUTER_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    before: _containers.RepeatedScalarFieldContainer[str]
    router: str
    seed: int
    after: _containers.RepeatedScalarFieldContainer[str]
    json: str
    def __init__(self, before: _Optional[_Iterable[str]] = ..., router: _Optional[str] = ..., seed: _Optional[int] = ..., after: _Optional[_Iterable[str]] = ..., json: _Optional[str] = ...) -> None: ...

class TuneEvent(_message.Message):
    __slots__ = ("progress", "reply")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    reply: TuneReply
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., reply: _Optional[_Union[TuneReply, _Mapping]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("elapsed_s", "budget_s", "evaluations", "best_score")
    ELAPSED_S_FIELD_NUMBER: _ClassVar[int]
    BUDGET_S_FIELD_NUMBER: _ClassVar[int]
    EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    BEST_SCORE_FIELD_NUMBER: _ClassVar[int]
    elapsed_s: float
    budget_s: float
    evaluations: int
    best_score: float
    def __init__(self, elapsed_s: _Optional[float] = ..., budget_s: _Optional[float] = ..., evaluations: _Optional[int] = ..., best_score: _Optional[float] = ...) -> None: ...

class TuneBatchEvent(_message.Message):
    __slots__ = ("progress", "reply")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    progress: BatchProgress
    reply: TuneBatchReply
    def __init__(self, progress: _Optional[_Union[BatchProgress, _Mapping]] = ..., reply: _Optional[_Union[TuneBatchReply, _Mapping]] = ...) -> None: ...

class BatchProgress(_message.Message):
    __slots__ = ("elapsed_s", "budget_s", "done", "total")
    ELAPSED_S_FIELD_NUMBER: _ClassVar[int]
    BUDGET_S_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    elapsed_s: float
    budget_s: float
    done: int
    total: int
    def __init__(self, elapsed_s: _Optional[float] = ..., budget_s: _Optional[float] = ..., done: _Optional[int] = ..., total: _Optional[int] = ...) -> None: ...

class TuneBatchReply(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[TuneReply]
    def __init__(self, results: _Optional[_Iterable[_Union[TuneReply, _Mapping]]] = ...) -> None: ...

class ListModelsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListModelsReply(_message.Message):
    __slots__ = ("models", "limits", "server_version")
    MODELS_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    SERVER_VERSION_FIELD_NUMBER: _ClassVar[int]
    models: _containers.RepeatedCompositeFieldContainer[Model]
    limits: Limits
    server_version: str
    def __init__(self, models: _Optional[_Iterable[_Union[Model, _Mapping]]] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ..., server_version: _Optional[str] = ...) -> None: ...

class Model(_message.Message):
    __slots__ = ("name", "version", "compiler", "objective", "preset", "active", "shipped", "workers", "busy_workers")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    COMPILER_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
    PRESET_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_FIELD_NUMBER: _ClassVar[int]
    SHIPPED_FIELD_NUMBER: _ClassVar[int]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    BUSY_WORKERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    compiler: str
    objective: str
    preset: str
    active: bool
    shipped: bool
    workers: int
    busy_workers: int
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., compiler: _Optional[str] = ..., objective: _Optional[str] = ..., preset: _Optional[str] = ..., active: _Optional[bool] = ..., shipped: _Optional[bool] = ..., workers: _Optional[int] = ..., busy_workers: _Optional[int] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ("max_message_bytes", "max_tune_request_bytes", "max_budget_s", "max_evaluations", "max_run_s", "concurrent_calls", "queue_size", "max_batch_circuits")
    MAX_MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_TUNE_REQUEST_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_BUDGET_S_FIELD_NUMBER: _ClassVar[int]
    MAX_EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    MAX_RUN_S_FIELD_NUMBER: _ClassVar[int]
    CONCURRENT_CALLS_FIELD_NUMBER: _ClassVar[int]
    QUEUE_SIZE_FIELD_NUMBER: _ClassVar[int]
    MAX_BATCH_CIRCUITS_FIELD_NUMBER: _ClassVar[int]
    max_message_bytes: int
    max_tune_request_bytes: int
    max_budget_s: float
    max_evaluations: int
    max_run_s: float
    concurrent_calls: int
    queue_size: int
    max_batch_circuits: int
    def __init__(self, max_message_bytes: _Optional[int] = ..., max_tune_request_bytes: _Optional[int] = ..., max_budget_s: _Optional[float] = ..., max_evaluations: _Optional[int] = ..., max_run_s: _Optional[float] = ..., concurrent_calls: _Optional[int] = ..., queue_size: _Optional[int] = ..., max_batch_circuits: _Optional[int] = ...) -> None: ...

class RolloutRequest(_message.Message):
    __slots__ = ("archive", "canaries", "canary_device", "tolerance", "qubits_initially_zero", "measured_bits_only")
    ARCHIVE_FIELD_NUMBER: _ClassVar[int]
    CANARIES_FIELD_NUMBER: _ClassVar[int]
    CANARY_DEVICE_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    QUBITS_INITIALLY_ZERO_FIELD_NUMBER: _ClassVar[int]
    MEASURED_BITS_ONLY_FIELD_NUMBER: _ClassVar[int]
    archive: bytes
    canaries: _containers.RepeatedCompositeFieldContainer[Circuit]
    canary_device: Device
    tolerance: float
    qubits_initially_zero: bool
    measured_bits_only: bool
    def __init__(self, archive: _Optional[bytes] = ..., canaries: _Optional[_Iterable[_Union[Circuit, _Mapping]]] = ..., canary_device: _Optional[_Union[Device, _Mapping]] = ..., tolerance: _Optional[float] = ..., qubits_initially_zero: _Optional[bool] = ..., measured_bits_only: _Optional[bool] = ...) -> None: ...

class RollbackRequest(_message.Message):
    __slots__ = ("model_name",)
    MODEL_NAME_FIELD_NUMBER: _ClassVar[int]
    model_name: str
    def __init__(self, model_name: _Optional[str] = ...) -> None: ...

class SwitchReply(_message.Message):
    __slots__ = ("model_name", "active_version", "previous_version", "canaries")
    MODEL_NAME_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_VERSION_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_VERSION_FIELD_NUMBER: _ClassVar[int]
    CANARIES_FIELD_NUMBER: _ClassVar[int]
    model_name: str
    active_version: str
    previous_version: str
    canaries: _containers.RepeatedCompositeFieldContainer[CanaryScore]
    def __init__(self, model_name: _Optional[str] = ..., active_version: _Optional[str] = ..., previous_version: _Optional[str] = ..., canaries: _Optional[_Iterable[_Union[CanaryScore, _Mapping]]] = ...) -> None: ...

class CanaryScore(_message.Message):
    __slots__ = ("circuit", "score", "previous_score")
    CIRCUIT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_SCORE_FIELD_NUMBER: _ClassVar[int]
    circuit: str
    score: float
    previous_score: float
    def __init__(self, circuit: _Optional[str] = ..., score: _Optional[float] = ..., previous_score: _Optional[float] = ...) -> None: ...
