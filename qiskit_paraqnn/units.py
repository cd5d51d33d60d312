"""Quantities as people read them."""

import math

_PREFIXES = {-12: "p", -9: "n", -6: "µ", -3: "m", 0: "", 3: "k", 6: "M", 9: "G"}


def si_scale(size: float, unit: str) -> tuple[float, str]:
    """Return the factor and the prefixed unit that suit `size`, such as `(1e-6, "µs")`."""
    if not unit or not size or not math.isfinite(size):
        return 1.0, unit
    power = min(max(3 * math.floor(math.log10(abs(size)) / 3), min(_PREFIXES)), max(_PREFIXES))
    return 10.0**power, _PREFIXES[power] + unit


def format_quantity(
    value: float, unit: str = "", stderr: float | None = None, *, digits: int = 3
) -> str:
    """Write a quantity with an SI prefix, to `digits` figures or those that match its error bar."""
    if not math.isfinite(value):
        return "not determined"
    if stderr is None or not 0 < stderr < math.inf:
        value = float(f"{value:.{digits}g}")
        factor, unit = si_scale(value, unit)
        return f"{value / factor:.{digits}g} {unit}".strip()
    factor, unit = si_scale(max(abs(value), stderr), unit)
    decimals = max(0, 1 - math.floor(math.log10(float(f"{stderr / factor:.2g}"))))
    return f"{value / factor:z.{decimals}f} ± {stderr / factor:.{decimals}f} {unit}".strip()
