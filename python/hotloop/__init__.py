"""Query, edit, analyse, rewrite, check and tune C and C++ programs. Start with `model`."""

from . import _native, search
from ._native import Model, Node, Row, Table
from .analyses import Dependence, LoopFacts, StaticIntensity, analyze, dependences, static_intensity
from .context import Context
from .errors import BuildError, EditError, HotloopError, IllegalRewrite, OverBudget, ParseError, PatternError, RewriteError, RunError, SearchError, StaleNodeError, VersionError
from .flow import Flow, branch, budget, optimize, repeat, task
from .measurements import Aliasing, DataMovement, HotLoop, Intensity, KernelTime, TripCount, ValueRanges, aliasing, data_movement, hot_loops, intensity, kernel_time, trip_counts, value_ranges
from .result import Design, Result, read_result
from .rewrites import distribute, fuse, interchange, loop_to_function, parallelize, remove_array_accumulation, single_precision_functions, single_precision_literals, tile, unroll
from .source import Version, load, model
from .tools import Check, Compiler, Executable, Machine, Reference, Run, Timing, Workload, build, check, compiler, compilers, machine

__version__ = _native.VERSION

__all__ = ['Aliasing', 'BuildError', 'Check', 'Compiler', 'Context', 'DataMovement', 'Dependence', 'Design', 'EditError', 'Executable', 'Flow', 'HotLoop', 'HotloopError', 'IllegalRewrite', 'Intensity', 'KernelTime', 'LoopFacts', 'Machine', 'Model', 'Node', 'OverBudget', 'ParseError', 'PatternError', 'Reference', 'Result', 'RewriteError', 'Row', 'Run', 'RunError', 'SearchError', 'StaleNodeError', 'StaticIntensity', 'Table', 'Timing', 'TripCount', 'ValueRanges', 'Version', 'VersionError', 'Workload', 'aliasing', 'analyze', 'branch', 'budget', 'build', 'check', 'compiler', 'compilers', 'data_movement', 'dependences', 'distribute', 'fuse', 'hot_loops', 'intensity', 'interchange', 'kernel_time', 'load', 'loop_to_function', 'machine', 'model', 'optimize', 'parallelize', 'read_result', 'remove_array_accumulation', 'repeat', 'search', 'single_precision_functions', 'single_precision_literals', 'static_intensity', 'task', 'tile', 'trip_counts', 'unroll', 'value_ranges']
