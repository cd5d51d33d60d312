"""Every constant of the method, with its reason. What the network can learn is not here.

Times are in sweeps, frequencies in radians a sweep, and values in populations. A raw signal is
first mapped onto `RAW_RANGE`. A nat is one unit of log evidence.
"""

import math
from enum import Enum

# ---- What is believed of the signal ----

SIGNAL_ODDS: dict[str | None, tuple[float, float, float]] = {
    "t1": (0.1, 0.89, 0.01),
    "hahn": (0.1, 0.89, 0.01),
    "ramsey": (0.03, 0.1, 0.87),
    "rabi": (0.02, 0.01, 0.97),
    "drive_decay_probe": (0.04, 0.48, 0.48),
    None: (0.06, 0.47, 0.47),
}
"""The chances of no signal, a decay and fringes. Drift can pass for a decay but not for fringes,
so a dead qubit has to be taken more seriously there. Ramsey sweeps are nearly always detuned."""

SHAPE_CLASSES = 3
SHAPE_CLASS: dict[str | None, int] = {"t1": 0, "hahn": 1, "ramsey": 1, "rabi": 2}
"""Relaxation, dephasing and driven decay each learn their own odds of the shapes."""

# A population lies in [0, 1], and fringes swing by at most half of that.
LEVEL_WIDTH, DECAY_WIDTH, TONE_WIDTH = 0.6, 0.6, 0.3
# Pulses of finite length turn the start of fringes by some hundredths of a radian. To take it for
# exactly zero would make the error bar of their frequency too small.
EXTREMUM_SLACK = 0.04
# Room for a decay of which only a third was seen.
RAW_RANGE = 0.3
# People sweep for about three decay times, and are sometimes off by a factor of ten.
USUAL_TIME, LOG_TIME_WIDTH = 0.4, 1.6
# Fringes are equally likely at any scale above a few periods a sweep.
USUAL_PERIODS = 3.0
# In radians over the signal's duration: parity and ZZ splittings are as often below this as above.
USUAL_SPLITTING = 7.0
# The size of a further tone over the main one: parity gives two equal ones.
EVEN_SHARE_WIDTH, SIDEBAND_SHARE = 0.3, (0.6, 0.5)
# The faster of two rates: its share of the decay, and its log time against the 1/e time of both.
FAST_SHARE, FAST_LOG_TIME = (0.4, 0.2), (-1.1, 0.6)
# A gate that is further off than this is broken, and a sparse sweep has aliases out there.
DRIVE_TOLERANCE = 0.2
# A sweep that starts later than this share of its end counts from some epoch, not from the pulse.
LATEST_START = 0.75

READOUT_EDGES = (-0.01, 0.07, 0.13, 0.42, 0.58, 0.87, 1.01)
RELAXATION_START = (0.04, 0.03, 0.07, 0.06, 0.15, 0.65)
RELAXATION_END = (0.26, 0.19, 0.32, 0.09, 0.08, 0.06)
COHERENCE_START = (0.22, 0.16, 0.1, 0.04, 0.1, 0.38)
COHERENCE_END = (0.01, 0.01, 0.13, 0.7, 0.13, 0.02)
"""The chance that a population starts or ends between two edges. A readout is a probability, and
most are good: a qubit starts near one limit, relaxes to the other, and dephases to the middle."""
END_AFTER_GOOD_START = (0.5, 0.17, 0.18, 0.09, 0.05, 0.01)
"""|0> is read better than |1>, so relaxation that starts in the last range mostly ends in the
first. That bounds the tail that a sweep has not shown."""
# Readout correction can take a population a little past its limits.
BEYOND_LIMITS = 1e-3


class Feature(Enum):
    """Something that a trace may have, whose odds the network learns."""

    EXTREMUM = 0
    BEAT = 1
    CHIRP = 2
    OUTLIERS = 3
    BURSTS = 4
    TELEGRAPH = 5
    UNEVEN = 6


FEATURE_ODDS = dict.fromkeys(Feature, 0.05) | {Feature.EXTREMUM: 1.0}
"""Where training starts them."""

# Odds of what is too rare in a corpus to be counted there. One neighbour suggests another.
FURTHER_TONE, EXTRA_PART, UNSEEN_SHAPE = 0.5, 0.01, 0.02
# A detuning that switches splits Ramsey fringes in first order, and Rabi fringes only in second.
DRIVEN_BEAT = 0.15
# The learned shapes imitate two rates well, so a count of the exact form comes out far too low.
TWO_RATES = 0.1
# A switch is an accident in a sweep of one stage, but a sweep of no known kind may have several.
SWITCH, FURTHER_SWITCH, JUMP = 1e-3, 0.5, 0.3
EXPECTED_SWITCH: dict[str | None, float] = {"drive_decay_probe": 1.0, None: 0.03}
# Chirps have a long tail: this many times the learned size, at this share of the odds.
STRONG_WANDER = (3.0, 0.25)
# A magnitude is linear only if the two states happen to lie on one ray from the origin.
NAMED_FOLD, UNNAMED_FOLD = 3.0, 0.03
# How close to the origin the line between the states passes, over the least magnitude seen.
FOLD_SHARES = (0.55, 0.8, 0.93, 0.99)
# The length of a vector of pure noise is 1.9 times its scatter in two dimensions, and 2.4 in three.
RECTIFIED_FLOOR = (2.1, 0.4)
# Free modes: enough for four wiggles, of a tenth to a half in log rate, or a radian in phase.
FREE_MODES, FREE_ENVELOPE_WIDTHS, FREE_PHASE_WIDTH = 10, (0.08, 0.3), 1.5
# What a bent decay may have left after the sweep, over its last fall per e-fold of time. A power
# law has all of that left. The corpus had reference points to teach its tails; an archive may not.
HIDDEN_TAIL, ADAPTED_TAIL = 0.3, 1.0
# An adapted network keeps this much weight on the shapes that it started from.
KEPT_SHARE = 0.15

# ---- What is believed of the noise ----

# From what no sweep can reveal to what dwarfs the shots, in standard deviations of a point.
DRIFT_SIZES = (0.45, 1.0, 2.1, 4.5, 10.0)
# T1 scatters by 8 to 23% within hours, and less within a sweep.
RATE_WALK_SIZES = (0.06, 0.13, 0.28)
# Shots explain the scatter in most traces. Otherwise it is up to 30 times as large.
EXCESS_CHANCE, EXCESS_LOG_RANGE = 0.1, math.log(30)
# The noise of a raw signal can be anything, over three decades.
LOG_RAW_NOISE_DENSITY = -math.log(math.log(1000))
# Stated errors account for this share of the variance, and leave the data to add the rest.
STATED_SHARE = 0.7
# Of a standard normal number.
MEDIAN_OF_A_SQUARE = 0.455
# No readout is better than one part in 100,000.
LEAST_VARIANCE = 1e-10
# Beta distributions: about one point in twenty is an outlier, or sees a telegraph flip.
OUTLIER_SHARE, FLIP_CHANCE = (0.8, 15.0), (0.8, 12.0)
# As shares of the range of the values.
OUTLIER_WIDTH, TELEGRAPH_WIDTH, STRAY_WIDTH = 0.2, 0.05, 0.3
# The first point is spoilt far more often than any other. It matters once a fit half follows it.
BAD_FIRST_POINT, FIRST_POINT_WIDTH, WEIGHTY_POINT = 0.05, 0.3, 0.3
# Appended calibration points: the odds of each number of them, and their distance from the curve.
CALIBRATION_COUNTS, CALIBRATION_POINTS, CALIBRATION_WIDTH = (2, 3, 4, 6), 0.02, 0.7
# The odds that shots, and not the amplifier, make much of the noise of a raw signal.
UNCOUNTED_SHOTS = 1.0
# Two sweeps get mixed when they share their delays. Otherwise a rate rarely scatters.
MIXED_SWEEPS, RATE_SCATTER = 0.15, 0.005
# Half the distance between two mixed sweeps, in the logarithm of the decay time.
TWO_RATES_WIDTH = 0.3
# Any reading with hidden states allows for a stray point, so that one cannot derail it.
STRAY_SHARE = 0.003
# A burst lasts about this share of the sweep; under three points it is outliers.
BURST_LENGTH, SHORTEST_BURST = 0.15, 3
# How the logarithm of the variance may change over the sweep.
UNEVEN_SLOPES = (-7.0, -4.0, -2.0, 2.0, 4.0, 7.0)
# With fewer distinct values, a pile on the largest is quantization and no clipping.
LEAST_LEVELS_TO_CLIP = 10
# Zeros are filler if the last few points promised this many counts, and none came.
FILLER_CONTEXT, FILLER_COUNTS = 4, 25.0

# ---- How hard to search. These set the speed, and results should not hang on them. ----

# Rivals this many nats behind are dropped. It leaves room for the prior of the readout.
RULED_OUT = 14.0
# A reading of the noise is followed up if it is within this many nats.
NOISE_MARGIN = 3.0
# Or, once another reading is far ahead, if it has this share of that one's gain.
CATCHING_UP = 0.8
# It is grown in its own right unless it then starts this far behind.
OUT_OF_REACH = 4.0
# A change in chi-squared that makes a carrier worth a fit, well below what would make it win.
HINT = 12.0
# A wandering phase that gains less has a few percent of the posterior, and moves no estimate.
WANDER_HINT = 3.5
# Nats of unexplained structure that call for more pliant rivals, and then for switches.
ROUGH_NATS, SWITCH_NATS = 1.5, 25.0
# In standard deviations: a point that may be an outlier, be in a burst, or swamp a first fit.
SUSPECT_SIGMAS, LOUD_SIGMAS, WILD_SIGMAS = 3.3, 2.5, 10.0
# In a fit that leaves so many times the scatter of the shots, outliers may stand out this little.
WRECKED, WRECKED_SIGMAS = 2.0, 1.8
# How many beats that lag behind are then tried with outliers.
OVERLOOKED_BEATS = 2
# Wild points rule a residual whose power is this many times that of its ordinary points.
SPIKY = 3.0
# Excess noise enters the weights once it is this significant.
EXCESS_SIGMAS = 3.0
# Telegraph levels are resolved below this mean of 4 p (1 - p), for the chance p of a level.
MOST_BLUR = 0.45
# Leaps that may be a telegraph's, as shares of the largest.
LEAP_SHARES = (1.0, 0.65, 0.45)
# No signal is out of the question once a carrier gains this much log likelihood a point, twice.
PLAIN_SIGNAL, FEW_POINTS = 4.0, 20
# Or once its rms is this many standard deviations of a point, with no sign of drift.
FAINT_SIGMAS = 6.0

# Gauss-Newton: the last step is taken as linear, once it gains under this much chi-squared.
CONVERGED, MOST_STEPS = 1.0, 14
# Or under this share of the way by which the rival lags behind the best.
LAGGING = 0.25
# A rival is given up if this multiple of its next gain leaves it so far behind, in chi-squared.
HOPE, HOPELESS = 2.0, 60.0
# Sizes that are within this share of their best need no step of their own.
SETTLED_SIZE = 0.2
# In the logarithm of a decay time. Beyond it, the linear guess is worthless.
LONGEST_STEP = 1.0
# The noise is settled when its variances change by this share, or its evidence by this many nats.
SETTLED_NOISE, SETTLED_NATS = 0.2, 0.3
NOISE_ROUNDS, NOISE_STEPS, HIDDEN_STEPS, HIDDEN_MARGIN = 3, 4, 8, 60.0

# A signal can be seen for about this many decay times.
VISIBLE_TIMES = 2.5
# Cells of the prior, in radians over the signal's duration. A fit is near linear within each.
FREQUENCY_CELL, SLOW_CELL, SLOW_CELLS, BEAT_CELL, BEAT_CELLS = 1.5, 1.2, 6, 2.6, 5
# A sweep that ends before its signal does may end at the node of a beat, even within one period.
# On less of a fringe than this, the decay time is open with or without one.
FEWEST_BEATING_PERIODS = 0.6
# Below a period, the slow cells take over from the periodogram.
SLOWEST_TONE = 6.0
# The scans: decay times, peaks kept, the quickest damping, and chirps up to 15 periods a sweep.
SCANNED_TIMES, ALIASES, QUICKEST_SCANNED_RATE, SCANNED_CHIRPS, STRONGEST_CHIRP = 28, 3, 40, 31, 90.0
UNEVEN_ALIASES = 12
# A sweep that runs between these multiples of the decay time shows the size of the decay.
WHOLE_DECAY = (0.15, 1.7)
# Otherwise, where the other shapes may have their log decay time, from the exponential's.
SHAPE_TIMES = (-1.6, -1.2, -0.85, -0.55, -0.3, -0.15, 0.0, 0.15, 0.35)
# Tones are sought up to this many times the Nyquist limit of the mean gap, if close times follow
# them. A signed sweep follows 1 MHz with 100 points over 10 ms.
DENSEST, DENSEST_SIGNED = 8, 256
# In a scan, no point weighs more than this many typical ones.
SCANNED_WEIGHT = 3.0
# Decay times under which to look for several tones at once.
CHORD_TIMES = (0.3, 0.9)
# Switches: places to cut, the cell of the prior around each, and gaps in which to try a jump.
CUT_PLACES, SWITCH_CELL, JUMP_PLACES = 40, 0.02, 8
# Parity and two neighbours give eight tones.
MOST_TONES, MOST_PARTS, MOST_SWITCHES, BENT_RIVALS = 8, 3, 3, 3

# Drift has a mode for every third point. Its faster part passes for white noise.
LEAST_DRIFT_MODES, MOST_DRIFT_MODES = 16, 160
# A long trace is averaged down to this many points, if no tone turns by more radians in a block.
AVERAGED_POINTS, BLOCK_ANGLE = 480, 0.17
# A peak this far above the periodogram around it is a tone, among any number of frequencies.
SURE_PEAK = 30.0
# Bounds on the size of one array.
MOST_NUMBERS, MOST_HIDDEN_POINTS, MOST_CUT_POINTS = 4_000_000, 20_000, 20_000

# ---- Error bars, findings and verdicts ----

# Parts of the posterior this far behind the best cannot move a quantile.
NEGLIGIBLE_NATS = 9.0
# Pairs of (so many error bars, hold this share of the posterior). On a plain trace the error bar
# is that of the bulk. A trace that departs from the textbook may do so in a way that the corpus
# lacked, so there it reaches further into the tails. The chance of being plain blends the two.
PLAIN_ERROR_BAR = ((1.645, 0.9), (3.0, 0.97))
UNUSUAL_ERROR_BAR = ((2.0, 0.97), (3.0, 0.995))
PLAINNESS = (0.4, 0.7)
# The usual leap from one point to the next, as a share of all points. A full shuffle has 0.29.
SHUFFLED_LEAP = 0.15
# Nobody is misled by a miss of under this share, so 3 sigma need only cover larger ones.
HARMLESS_MISS = 0.1
# A finding needs this much of the posterior. A reason against a value needs only this much.
CONVINCED, DOUBT = 0.9, 0.05
# The largest relative errors of a good decay time and of a good frequency.
LOOSEST_TIME, LOOSEST_FREQUENCY = 0.25, 0.1
# The longest good decay time in sweeps, without and with a known end level.
LONGEST_TIME, LONGEST_ANCHORED_TIME = 1.5, 2.5
# An even sweep does best over about this many decay times.
SWEPT_TIMES = 3.0
# A sweep that starts after this share of the decay time may have missed a part of the decay.
LATE_START = 0.25
# Under this many periods there is no telling a frequency from a bend.
# Raw Ramsey fringes need more, since nothing says where their middle is or how they start.
FEWEST_PERIODS, FEWEST_RAW_PERIODS = 0.35, 0.8
# A part weaker than this, against the main one, is not what was measured.
MINOR_PART = 0.3
# A signal within this many standard errors of nothing is none.
SIGNAL_SIGMAS = 3.0
# Past these shares, no one curve describes the points.
MOST_OUTLIERS, MOST_RATE_SCATTER = 0.2, 0.12
# Scatter of this many times the shots', or of this share of the rate, is worth a finding.
NOTABLE_EXCESS, NOTABLE_RATE_SCATTER = 1.4, 0.03
# A course is continued past the data once this many decay times or radians of it were seen.
TRUSTED_COURSE = 0.9
# Of several names for what was seen, each is given that has this much of the posterior.
BACKED = 0.7

# ---- Training ----

NOISE_FEATURES = tuple(each for each in Feature if each.value >= Feature.OUTLIERS.value)
# The paper's weight on the contradiction term.
CONTRADICTION_WEIGHT = 0.5
# What a network knew before counts for this many traces, so a small archive cannot erase it.
PRIOR_TRACES = 20.0
