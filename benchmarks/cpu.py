#!/usr/bin/env python3
"""Times hotloop's design for each example beside the best that compilers do alone, on an input that tuning never saw.

Prints Markdown. Fails if hotloop fails or its design prints a wrong result. Needs Python 3.11.
"""

import sys

from contest import compete, parse_options, print_results, read_examples
from timing import ROOT, common_options, machine


def main() -> int:
    examples = read_examples(ROOT / "examples/examples.toml")
    options = parse_options(common_options(__doc__), examples, "example", ROOT / "target/benchmarks")
    results = [compete(examples[name], options, lambda run: run.seconds) for name in options.names]
    print(f"Seconds, the median of {options.repeats} runs, on {machine()}.\n")
    return 0 if print_results(results, "example") else 1


if __name__ == "__main__":
    sys.exit(main())
