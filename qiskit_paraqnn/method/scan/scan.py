"""A family of traces along a clock or a parameter, fitted as one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError, OptionError
from ...kinds import estimate_names
from ...result import Finding, Reconstruction
from ...trace import Trace
from ..hardware import one_thread
from ..network.network import Network
from ..reconstruction import checked_network
from . import estimates, priors
from .allan import Allan, allan
from .axis import Axis
from .checks import check_traces, checked_positions
from .cross_check import cross_check
from .curve import shape_table
from .findings import findings
from .fit import Fit
from .jumps import Jump, jumps
from .posterior import Posterior
from .reconstructions import Curve, Reconstructions
from .search import search
from .series import Series
from .stack import Stack
from .survey import Survey, survey

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_MAGNITUDE = (
    f"A magnitude need not be linear in the population, so decay times carry an error of "
    f"{priors.MAGNITUDE_ERROR:.0%} that all traces share."
)


@dataclass(frozen=True, eq=False)
class Scan:
    """What a qubit did along a clock or a parameter. Every array is in the order of the traces.

    Attributes:
        traces: The input.
        along: The position of each trace.
        name: What the positions are.
        unit: Their SI unit, or empty.
        estimates: The quantities that the traces' kind names.
        unsmoothed: The same from each trace by itself, with the shape and readout of the scan.
        parameters: The `contrast` and the `end_level`, in the unit of the values.
        tracked: The name of the estimate in which jumps are sought: the frequency of fringes, or
            else the decay time.
        jumps: Their positions, rising. Each also has its size and significance.
        findings: What the qubit and the readout did.
        reconstructions: Each trace's curve and estimates, as the whole scan sees them.
    """

    traces: Sequence[Trace] = field(repr=False)
    along: np.ndarray = field(repr=False)
    name: str
    unit: str
    estimates: dict[str, Series] = field(repr=False)
    unsmoothed: dict[str, Series] = field(repr=False)
    parameters: dict[str, Series] = field(repr=False)
    tracked: str
    jumps: tuple[Jump, ...]
    findings: tuple[Finding, ...]
    reconstructions: Sequence[Reconstruction] = field(repr=False)

    @property
    def axis(self) -> Axis:
        return Axis(self.name, self.unit)

    @property
    def reasons(self) -> tuple[str, ...]:
        """Each reason why some value cannot be used, once."""
        every = (each for series in self.estimates.values() for each in series.reasons)
        return tuple(dict.fromkeys(reason for each in every for reason in each))

    def allan(self, name: str | None = None) -> Allan:
        """Return the Allan deviation of an estimate, by default the tracked one.

        It is taken of the good `unsmoothed` values, since smoothing would lower it at short times.
        """
        series = self.unsmoothed[self._named(name)]
        is_good = series.quality == "good"
        return allan(self.along[is_good], series.value[is_good], series.stderr[is_good])

    def to_dataframe(self) -> DataFrame:
        """Return a row for each trace, indexed by its position, in seconds and hertz."""
        import pandas as pd

        columns: dict[str, np.ndarray] = {}
        for name, series in (self.estimates | self.parameters).items():
            columns |= {name: series.value, f"{name}_stderr": series.stderr}
            if name in self.estimates:
                columns[f"{name}_quality"] = series.quality
        return pd.DataFrame(columns, pd.Index(self.along, name=self.name))

    def summary(self) -> dict[str, Any]:
        """Return the name and the unit of the axis, and the findings, as strict-JSON values."""
        seen = [{"name": each.name, "message": str(each), **each.details} for each in self.findings]
        return {"name": self.name, "unit": self.unit, "findings": seen}

    def to_dict(self) -> dict[str, Any]:
        """Return `summary` with the positions, the estimates, the jumps and the reasons."""
        return self.summary() | {
            "along": self.along.tolist(),
            "estimates": {name: each.to_dict() for name, each in self.estimates.items()},
            "jumps": [each.to_dict() for each in self.jumps],
            "reasons": list(map(str, self.reasons)),
        }

    def figure(self, name: str | None = None, *, title: str | None = None) -> Figure:
        """Draw the data as an image, and an estimate with its band, its jumps and its histogram."""
        from ...plotting import plot_scan

        return plot_scan(self, self._named(name), title=title)

    def __str__(self) -> str:
        good = (self.estimates[self.tracked].quality == "good").sum()
        heading = f"{self.tracked} along {self.name}: {good} of {len(self.traces)} traces good"
        return "\n".join([heading, *self.findings, *self.reasons])

    def _named(self, name: str | None) -> str:
        if name is not None and name not in self.estimates:
            raise InputError(f"No estimate {name!r}: this scan has {', '.join(self.estimates)}.")
        return name or self.tracked


def reconstruct_scan(
    traces: Iterable[Trace],
    along: ArrayLike,
    name: str = "clock",
    unit: str = "s",
    *,
    network: Network | str | PathLike[str] | None = None,
) -> Scan:
    """Fit traces of one qubit as one, and tell what the qubit did from what the noise did.

    Args:
        traces: Of one kind. They may differ in their delays and shots, and some may be blank.
        along: The position of each trace, as numbers or dates, in any order and with any spacing.
        name: What the positions are. A clock, or a count such as "repeat", makes the scan a
            history. Along anything else, such as "flux", dips are sought too.
        unit: The SI unit of the positions, without a prefix, or "".
        network: The network whose shapes are the prior of the one that the traces share.

    Returns:
        The result. A value that cannot be used has the quality "bad", and a reason.

    Raises:
        InputError: If the input is not a scan, or is past a limit; the message names the cause.

    Examples:
        >>> import numpy as np
        >>> from qiskit_paraqnn import Trace, reconstruct_scan
        >>> times, t1 = np.linspace(0, 400e-6, 21), np.repeat([120e-6, 45e-6], 30)
        >>> ones = np.random.default_rng(1).binomial(50, 0.03 + 0.92 * np.exp(-times / t1[:, None]))
        >>> traces = [Trace(times, each / 50, 50, "t1") for each in ones]
        >>> reconstruct_scan(traces, 60 * np.arange(60)).jumps
        (1770.0,)
    """
    traces = tuple(traces)
    check_traces(traces)
    positions, axis = checked_positions(along, len(traces)), Axis(str(name), str(unit))
    prior = checked_network(network) or Network.default()
    if not isinstance(prior, Network):
        raise OptionError("A scan takes the default `network` or a trained one, not the paper's.")
    order = np.argsort(positions, kind="stable")
    stack = Stack.of([traces[index] for index in order], positions[order])
    with one_thread():
        first_look = _survey(stack, traces[0].kind)
        first = Fit.first(stack, shape_table(prior, traces[0].kind), first_look)
        posterior = Posterior(search(first, is_parameter=not axis.is_history))
        return _report(posterior, first_look, traces, np.argsort(order), axis, prior)


def _survey(stack: Stack, kind: str | None) -> Survey:
    if kind is not None:
        return survey(stack, fringes=estimate_names(kind)[0].frequency is not None)
    decay, fringes = survey(stack, fringes=False), survey(stack, fringes=True)
    # Part of a fringe can pass for a bent decay, so it takes whole ones.
    periods = np.quantile(np.abs(fringes.channels[:, priors.FREQUENCY]), 0.9) / math.tau
    is_clear = fringes.log_evidence > decay.log_evidence + priors.SIGNAL_NATS
    return fringes if is_clear and periods > priors.FEWEST_SHARED_PERIODS else decay


def _report(
    posterior: Posterior,
    first_look: Survey,
    traces: Sequence[Trace],
    ranks: np.ndarray,
    axis: Axis,
    network: Network,
) -> Scan:
    """Read the posterior, and put it back in the order of the input."""
    fit, stack = posterior.best.fit, posterior.best.fit.problem.stack
    corrections, assumptions = cross_check(posterior, traces[0].kind, network)
    quantities = estimates.quantities(posterior, traces[0].kind, corrections)
    is_magnitude = any(each.magnitude for each in traces)
    smoothed, unsmoothed = {}, {}
    for each in quantities:
        series = estimates.estimate(posterior, each, first_look.doubt, is_magnitude=is_magnitude)
        smoothed[each.name] = series.taken(ranks)
        unsmoothed[each.name] = estimates.unsmoothed(posterior, each, series).taken(ranks)
    parameters = {name: each.taken(ranks) for name, each in estimates.readout(posterior).items()}

    steps, seen = [], []
    if (smoothed[quantities[-1].name].quality == "good").any():
        steps = jumps(posterior, quantities[-1])
        seen = findings(posterior, quantities, steps, axis)
    table, anchors, (means, covariances) = fit.problem.table, posterior.anchors, posterior.moments
    units = stack.span, stack.origin, stack.scale
    weights = np.ones(len(stack)) if stack.is_counted else stack.weights.sum(1) / stack.counts
    reconstructions = Reconstructions(
        traces,
        [Curve(table, anchors[k], means[k], covariances[k], *units) for k in ranks],
        stack.scale * np.sqrt(fit.noise.dispersion / weights[ranks]),
        stack.is_counted,
        smoothed,
        parameters,
        assumptions=assumptions + (_MAGNITUDE,) * is_magnitude,
        network=network.name,
        alphas=network.alphas,
        loss=-posterior.best.score,
    )
    return Scan(
        traces,
        stack.positions[ranks],
        *axis,
        smoothed,
        unsmoothed,
        parameters,
        quantities[-1].name,
        tuple(steps),
        tuple(seen),
        reconstructions,
    )
