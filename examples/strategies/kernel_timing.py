"""D-2: the time spent in a function during one run."""

import hotloop


def kernel_seconds(app: hotloop.Model, name: str, workload: hotloop.Workload, repeats: int = 3) -> float:
    """The least of several runs, summed over the overloads of that name."""
    functions = app.query("f:FnDef", where=lambda f: f.name == name)["f"]
    if not functions:
        raise ValueError(f"the program defines no function `{name}`")
    return min(sum(hotloop.kernel_time(each, workload).seconds for each in functions) for _ in range(repeats))
