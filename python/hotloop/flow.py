"""Tasks in sequence, and branch points that choose among paths."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, Union, Unpack

from . import _native, source
from ._native import Model, Steps
from .context import Context, _in_context
from .errors import OverBudget
from .execution import Slurm, _execution
from .fpga import Goals
from .result import Result, read_result
from .source import StrPath, Words
from .tools import Compiler, WorkloadLike, _tolerance, _toolchain, _workload

Step: TypeAlias = Union["Flow", Callable[[Context], object], Sequence["Step"]]
"""A flow; a function of the context, which is a task under its own name; or a list of steps."""
Strategy: TypeAlias = Callable[[Context], str | Iterable[str] | None]
"""Gives the name of one path, of several, or of none."""


class Flow:
    """Steps in sequence. A flow never changes: its methods return new ones. Print it to see its steps.

    Each path that ends with an edited program gives a design, which is checked against the original and timed.
    """

    def __init__(self, *steps: Step) -> None:
        self._steps = _steps(steps)

    @staticmethod
    def builtin() -> "Flow":
        """The flow of `hotloop optimize`: `run`, `profile`, then the branch point `target`.

        Its path `cpu` has `choose`, `tune` and `time`. Its path `gpu` has `offload`, `keep_data`, `pin_memory`,
        `single_precision`, `special_math`, `share_memory` and `tile_registers`, and then the branch point `model`,
        whose paths `cuda`, `hip` and `opencl` have `generate`, `block_size` and `check`. Its path `fpga` has `offload`,
        `flatten`, `reuse_loads`, `narrow`, `unroll_fixed`, `add_ports`, `share_operators` and
        `unroll_until_overmapped`, and then the branch point `backend`, whose paths `rtl`, `vitis`, `sycl`, `opencl` and
        `ndrange` have `generate`, `synthesise` and `check`. Each task first does what it needs of the earlier ones for
        the program as it then is, so an edit may go anywhere, and nothing goes unchecked.
        """
        return _flow(Steps.builtin())

    @property
    def names(self) -> list[str]:
        """Of its tasks and branch points, at any depth."""
        return self._steps.names()

    def step(self, name: str) -> "Flow":
        """The first task or branch point of that name, to put elsewhere."""
        return _flow(self._steps.step(name))

    def then(self, *steps: Step) -> "Flow":
        """With `steps` at the end of every path."""
        return Flow(self, *steps)

    def insert_before(self, name: str, *steps: Step) -> "Flow":
        """With `steps` before each task or branch point of that name."""
        return _flow(self._steps.splice(name, _steps(steps), True, _steps(())))

    def insert_after(self, name: str, *steps: Step) -> "Flow":
        """With `steps` after each task or branch point of that name."""
        return _flow(self._steps.splice(name, _steps(()), True, _steps(steps)))

    def replace(self, name: str, *steps: Step) -> "Flow":
        """With `steps`, or nothing, in the place of each task or branch point of that name."""
        return _flow(self._steps.splice(name, _steps(steps), False, _steps(())))

    def add_path(self, branch: str, name: str, *steps: Step) -> "Flow":
        """With one more path out of a branch point, in the place of any of that name."""
        return _flow(self._steps.with_path(branch, name, _steps(steps)))

    def add_target(self, name: str, *steps: Step) -> "Flow":
        """With one more path out of `target`, whose design has `name` as its name and its target."""
        return self.add_path("target", name, *steps)

    def with_strategy(self, branch: str, strategy: Strategy | None) -> "Flow":
        """With another way to choose at a branch point. `None` takes every path that the options allow."""
        return _flow(self._steps.with_strategy(branch, _chooser(branch, strategy)))

    def run(
        self,
        model: Model,
        workload: WorkloadLike = (),
        *,
        output: StrPath = "hotloop-out",
        budget: float = 60,
        compiler: Compiler | str | None = None,
        tolerance: float | None = None,
        functions: Iterable[str] = (),
        target: Literal["auto", "cpu", "gpu", "fpga", "all"] = "auto",
        devices: StrPath | Iterable[StrPath] = (),
        models: Iterable[str] = (),
        strategy: Literal["model", "paper"] = "model",
        intensity_threshold: float = 0.5,
        objective: Literal["time", "money", "energy"] = "time",
        prices: StrPath | None = None,
        cost_limit: tuple[Literal["time", "money", "energy"], float] | None = None,
        sizes: Iterable[Words] = (),
        choose_only: bool = False,
        progress: bool = True,
        cache: StrPath | bool = True,
        cache_size: int | str | None = None,
        executor: Literal["local", "slurm"] | Slurm = "local",
        **goals: Unpack[Goals],
    ) -> Result:
        """Runs the flow from the model's current version, and writes the folder that `hotloop optimize` writes.

        Designs are held against version 0, and the model stays where it is. The options are the command's: `budget` is
        the seconds of tuning, and `functions` names those whose loops to tune in the place of the hot ones.
        `devices` are GPUs and FPGAs, by their names or by the files that describe them. `goals` are for FPGAs.
        `cost_limit` is such as `("money", 0.01)`, and each of `sizes` is the program's arguments for another size.

        Finished trials are kept in `cache`: a folder, `True` for the usual one, or `False` for none. `cache_size` is
        in bytes, or such as `"20GB"`. `executor` says where trials are built and run.
        """
        settings = {
            "output": output,
            "budget": budget,
            "compiler": _toolchain(compiler)[0],
            "tolerance": _tolerance(tolerance),
            "functions": [functions] if isinstance(functions, str) else list(functions),
            "target": target,
            "devices": [os.fspath(each) for each in ([devices] if isinstance(devices, str | os.PathLike) else devices)],
            "models": [models] if isinstance(models, str) else list(models),
            "policy": {
                "strategy": strategy,
                "intensity_threshold": intensity_threshold,
                "objective": objective,
                "prices": prices,
                "cost_limit": None if cost_limit is None else "{}={}".format(*cost_limit),
                "sizes": [_workload(size).args for size in ([sizes] if isinstance(sizes, str) else sizes)],
                "choose_only": choose_only,
            },
            "goals": _native.Goals(**goals),
            "progress": progress,
            "execution": _execution(cache, cache_size, executor),
        }
        self._steps.run(model, _workload(workload), settings)
        return read_result(output)

    def __repr__(self) -> str:
        return self._steps.outline().rstrip() or "Flow()"


def optimize(model: Model | None = None, workload: WorkloadLike = (), **options: Any) -> Result:
    """`hotloop optimize`: runs the built-in flow, with the options of `Flow.run`.

    Without a model it makes one, of `build_dir`, `build`, `run`, `program`, `config`, `flags` and `fp`.
    """
    if model is None:
        names = options.keys() & {"build_dir", "build", "run", "program", "config", "flags", "fp"}
        model = source.model(**{name: options.pop(name) for name in names})
    return Flow.builtin().run(model, workload, **options)


def task(name: str, function: Callable[[Context], object]) -> Flow:
    """A task under another name than its function's."""
    return _flow(Steps.task(name, _in_context(name, function)))


def branch(name: str, paths: Mapping[str, Step], strategy: Strategy | None = None) -> Flow:
    """A branch point. Each path that is taken starts from the state here, and goes on through the steps that follow.

    Without a strategy every path is taken. If a path raises `OverBudget`, the strategy is asked again, with the reason
    in `context.over_budget`; no path is taken twice. If all its picks are over budget, so is the path that led here.
    """
    return _flow(Steps.branch(name, [(path, _steps(steps)) for path, steps in paths.items()], _chooser(name, strategy)))


def repeat(*steps: Step, until: Callable[[Context], object]) -> Flow:
    """Runs `steps`, and runs them again until the condition holds."""
    return _flow(_steps(steps).repeat(_in_context("repeat", lambda context: not until(context))))


def budget(cost: Callable[[Context], float], limit: float, *, name: str = "budget") -> Flow:
    """A task that keeps `cost` in the facts under its name, and gives up the path if that is over `limit`."""

    def weigh(context: Context) -> None:
        context.facts[name] = found = cost(context)
        if not found <= limit:
            raise OverBudget(f"{name}: {found:g} is over {limit:g}")

    return task(name, weigh)


def _flow(steps: Steps) -> Flow:
    flow = Flow()
    flow._steps = steps
    return flow


def _steps(step: Step) -> Steps:
    if isinstance(step, Flow):
        return step._steps
    if callable(step):
        return task(getattr(step, "__name__", "task"), step)._steps
    if isinstance(step, list | tuple):
        return Steps([_steps(each) for each in step])
    raise TypeError(f"a step is a function, a flow or a list of steps, not {step!r}")


def _chooser(branch: str, strategy: Strategy | None) -> Callable[[dict[str, Any]], object] | None:
    def names(context: Context) -> list[str]:
        picked = strategy and strategy(context)
        return [picked] if isinstance(picked, str) else list(picked or ())

    return None if strategy is None else _in_context(branch, names)
