#!/usr/bin/env python3
"""Derives the constants and polynomials of hotloop_math.h, and writes them to crates/transform/include/math/.

Each polynomial is a weighted minimax fit, by Remez exchange on a grid. Needs mpmath (scripts/requirements.txt).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import mpmath as mp

mp.mp.prec = 300
Real = Any
GRID_POINTS = 700


@dataclass(frozen=True)
class Format:
    type: str
    suffix: str
    digits: int
    bias: int

    def rounded(self, value: Real, digits: int | None = None) -> Real:
        with mp.workprec(digits or self.digits):
            return +mp.mpf(value)

    def literal(self, value: Real) -> str:
        """The shortest decimal that reads back as the nearest number of this format."""
        nearest = self.rounded(value)
        texts = (f"{float(nearest):.{places}e}" for places in range(17))
        return repr(float(next(text for text in texts if self.rounded(text) == nearest))) + self.suffix


DOUBLE = Format("double", "", 53, 1023)
FLOAT = Format("float", "f", 24, 127)


@dataclass(frozen=True)
class Fit:
    """`weight` turns an error of the polynomial into a relative error of the function that it serves."""

    name: str
    meaning: str
    function: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    interval: tuple[Real, Real]
    degree: int


def remez(fit: Fit) -> tuple[list[Real], Real]:
    """The coefficients, lowest first, and the largest weighted error."""
    low, high = fit.interval
    grid = [low + (high - low) * mp.sin(mp.pi / 2 * (i + 0.5) / GRID_POINTS) ** 2 for i in range(GRID_POINTS)]
    values, weights = [fit.function(x) for x in grid], [fit.weight(x) for x in grid]
    size = fit.degree + 2
    reference = [(GRID_POINTS - 1) * i // (size - 1) for i in range(size)]
    for _ in range(100):
        rows = [[grid[i] ** n for n in range(size - 1)] + [(-1) ** k / weights[i]] for k, i in enumerate(reference)]
        *coefficients, level = mp.lu_solve(mp.matrix(rows), [values[i] for i in reference])
        errors = [(evaluate(coefficients, x) - y) * w for x, y, w in zip(grid, values, weights, strict=True)]
        sizes = [abs(error) for error in errors]
        if max(sizes) < 1.01 * abs(level):
            return coefficients, max(sizes)
        runs = groupby(enumerate(errors), key=lambda entry: entry[1] > 0)
        reference = [max((i for i, _ in run), key=sizes.__getitem__) for _, run in runs]
        while len(reference) > size:
            reference.pop(0 if sizes[reference[0]] < sizes[reference[-1]] else -1)
    raise ArithmeticError(f"the fit of {fit.name} does not converge")


def evaluate(coefficients: list[Real], x: Real) -> Real:
    total = 0
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def limits(form: Format) -> tuple[Real, Real]:
    """From where on erf rounds to 1, and erfc to 0."""
    return (mp.mpf(6), mp.mpf(27.5)) if form is DOUBLE else (mp.mpf(4), mp.mpf(10.25))


def fits(form: Format) -> list[Fit]:
    def degree(double: int, single: int) -> int:
        return double if form is DOUBLE else single

    def log_ratio(z: Real) -> Real:
        return 2 * mp.atanh(mp.sqrt(z) / 2) / mp.sqrt(z)

    def scaled_erfc(v: Real) -> Real:
        x = 2 / (v + 0.25) - 2
        return mp.erfc(x) * mp.exp(x * x) / (v + 0.25)

    erf_limit, erfc_limit = limits(form)
    half_ln2 = mp.ln2 / 2 * 1.001
    log_interval = (0, (2 * (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2 * 1.001)
    return [
        Fit(
            "exp",
            "(e^x - 1 - x) / x^2",
            lambda x: (mp.expm1(x) - x) / x**2,
            lambda x: max(abs(x), 0.05),
            (-half_ln2, half_ln2),
            degree(9, 4),
        ),
        Fit(
            "log",
            "(2 atanh(u / 2) - u) / u^3, where x = u^2",
            lambda z: (log_ratio(z) - 1) / z,
            lambda z: z,
            log_interval,
            degree(6, 2),
        ),
        Fit(
            "long_log",
            "(2 atanh(u / 2) - u - u^3 / 12) / u^5, where x = u^2",
            lambda z: (log_ratio(z) - 1 - z / 12) / z**2,
            lambda z: z**2,
            log_interval,
            degree(6, 2),
        ),
        Fit(
            "erf",
            "-log(erfc(x)) / x - 1",
            lambda x: -mp.log(mp.erfc(x)) / x - 1,
            lambda x: x * max(mp.erfc(x) / mp.erf(x), mp.ldexp(4, -form.digits)),
            (0, erf_limit),
            degree(23, 8),
        ),
        Fit(
            "erfc",
            "erfc(a) e^(a^2) / t, where t = 2 / (a + 2) = x + 1/4",
            scaled_erfc,
            lambda v: 1 / scaled_erfc(v),
            (2 / (erfc_limit + 2) - 0.25, 0.75),
            degree(25, 10),
        ),
        Fit(
            "atan",
            "(atan(u) - u) / u^3, where x = u^2",
            lambda z: (mp.atan(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
            lambda z: z,
            (0, 1),
            degree(19, 8),
        ),
    ]


def polynomial(form: Format, fit: Fit) -> str:
    """Interleaved terms make several short chains. The lowest terms, whose rounding counts most, are added last."""
    coefficients, error = remez(fit)
    literals = [form.literal(coefficient) for coefficient in coefficients]
    chains, last = (4, 3) if len(literals) > 12 else (2, 0) if len(literals) > 5 else (1, 0)
    if fit.name == "erfc":
        last = 3

    def step(chain: int, power: int, addend: str) -> str:
        factor = f"hl_x{power}" if power > 1 else "hl_x"
        return f"hl_sum{chain} = hl_mad{form.suffix}(hl_sum{chain}, {factor}, {addend});"

    terms = [literals[last + chain :: chains] for chain in range(chains)]
    powers = ["hl_x2 = hl_x * hl_x", "hl_x4 = hl_x2 * hl_x2"][: chains // 2]
    lines = [f"{form.type} {', '.join(powers)};"] if powers else []
    lines += [f"{form.type} hl_sum{chain} = {terms[chain].pop()};" for chain in range(chains)]
    lines += [step(chain, chains, literal) for chain in range(chains) for literal in reversed(terms[chain])]
    for chain in reversed(range(chains - 1)):
        lines.append(f"hl_sum{chain} = hl_mad{form.suffix}(hl_sum{chain + 1}, hl_x, hl_sum{chain});")
    lines += [step(0, 1, literal) for literal in reversed(literals[:last])]
    lines[-1] = lines[-1].replace("hl_sum0 =", "return")

    low, high = (f"{float(end):.3g}" for end in fit.interval)
    comment = f"/* {fit.meaning}, on [{low}, {high}]. The fit costs 2^{float(mp.log(error, 2)):.1f}. */"
    head = f"HL_INLINE {form.type} hl_{fit.name}_series{form.suffix}({form.type} hl_x) {{"
    return "\n".join([comment, head, *(f"    {line}" for line in lines), "}"])


def constants(form: Format) -> dict[str, Real]:
    fraction = form.digits - 1
    # Short enough that its product with any exponent is exact.
    ln2_high = form.rounded(mp.ln2, form.digits - form.bias.bit_length() - 1)
    erf_limit, erfc_limit = limits(form)
    return {
        "SMALLEST_NORMAL": mp.ldexp(1, 1 - form.bias),
        "EPSILON": mp.ldexp(1, -fraction),
        "BIAS": form.bias,
        "ROUNDER": mp.ldexp(1.5, fraction) + 2 * form.bias,
        "BELOW_HALF": 0.5 - mp.ldexp(1, -form.digits - 1),
        "SQRT_HALF": mp.sqrt(0.5),
        "PI": mp.pi,
        "LOG2_E": 1 / mp.ln2,
        "LOG10_E": 1 / mp.ln10,
        "LOG10_E_LOW": 1 / mp.ln10 - form.rounded(1 / mp.ln10),
        "LN2": mp.ln2,
        "LN2_HIGH": ln2_high,
        "LN2_LOW": mp.ln2 - ln2_high,
        "TWELFTH": mp.mpf(1) / 12,
        "TWELFTH_LOW": mp.mpf(1) / 12 - form.rounded(mp.mpf(1) / 12),
        "EXP_LIMIT": mp.ceil((form.bias + form.digits + 1) * mp.ln2),
        "EXPM1_LIMIT": mp.ceil((form.bias + 1) * mp.ln2),
        "TANH_LIMIT": mp.ceil((form.digits + 3) * mp.ln2 / 2),
        "POW_LIMIT": mp.ldexp(1, form.digits + 12),
        "HYPOT_SCALE": mp.ldexp(1, (form.bias + 1) * 3 // 4),
        "HYPOT_LIMIT": mp.ldexp(1, (form.bias + 1) * 5 // 16),
        "ERF_LIMIT": erf_limit,
        "ERFC_LIMIT": erfc_limit,
    }


def main() -> None:
    folder = Path(__file__).resolve().parent.parent / "crates/transform/include/math"
    for form in (DOUBLE, FLOAT):
        suffix = "_F" if form is FLOAT else ""
        paragraphs = [f"/* Written by scripts/{Path(__file__).name}. */"]
        paragraphs += [f"#define HL_{name}{suffix} {form.literal(value)}" for name, value in constants(form).items()]
        paragraphs += [polynomial(form, fit) for fit in fits(form)]
        (folder / f"{form.type}_constants.h").write_text("\n\n".join(paragraphs) + "\n")


if __name__ == "__main__":
    main()
