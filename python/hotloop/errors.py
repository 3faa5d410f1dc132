"""What hotloop raises. Each message is whole, and gives a place in the source where there is one."""


class HotloopError(Exception):
    """The base of all of hotloop's exceptions."""


class ParseError(HotloopError):
    """A source can't be read, or does not compile. The message has Clang's diagnostics."""


class PatternError(HotloopError):
    """A query's pattern, or a parameter of its `where`, is wrong."""


class EditError(HotloopError):
    """An edit overlaps another or falls inside a macro, or edits are waiting where none may."""


class StaleNodeError(HotloopError):
    """A node belongs to another version than the one that its model is at."""


class VersionError(HotloopError):
    """There is no such version, or a version store can't be read or written."""


class RewriteError(HotloopError):
    """The code does not have the shape that a rewrite works on."""


class IllegalRewrite(RewriteError):
    """A rewrite would, or might, change the program's results. The message names the dependence."""


class BuildError(HotloopError):
    """The compiler or the linker failed."""


class RunError(HotloopError):
    """The program crashed, failed, ran for too long, or ended too soon to be profiled."""


class OverBudget(HotloopError):
    """A task raises it to give up its path, and a search's cost to rule out its point."""


class SearchError(HotloopError):
    """No point of a search was feasible."""
