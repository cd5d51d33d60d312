"""Every constant of a scan's fit, with its reason.

Times are in the longest sweep, frequencies in radians over it, and values in populations. A raw
signal is first scaled to a range of one. Positions are in the usual gap between two traces.
"""

import math

LEVEL, GAIN, STRETCH, LOG_TIME, FREQUENCY, PHASE = range(6)
"""The channels: what each trace has of its own. A plain decay has the first four."""

# ---- What is believed of the qubit and the readout ----

# How far the mean of each channel may lie from its first guess. A frequency's is set by the survey,
# and that of the stretch exponent's logarithm by the shape.
MEAN_WIDTHS = (2.0, 2.0, 0.5, 1.6, math.nan, math.pi)
# A fraction of shots ends at a probability.
COUNTED_LEVEL_WIDTH = 0.3
# The usual size of a jump. T1 switches by factors of 2 to 5. A frequency's is in radians over the
# signal's duration, and grows to the spread that the survey saw.
JUMP_WIDTHS = (0.15, 0.15, 0.3, 0.9, 1.5, 0.5)

# The width of what a rival holds at zero.
FIXED = 1e-6
# How far, in signals, the value that a drifting gain leaves in place lies from the end level.
PEDESTAL_WIDTH = 0.7
# It is free where the gain's variance is this many times its error's, unless that costs more nats.
CLEAR_WALK, PEDESTAL_COST = 4.0, 6.0

# The shared envelope: the directions in which the network's shapes differ, and then free modes.
LEARNED_MODES, FREE_MODES = 4, 8
SHAPE_WIDTHS = ((FIXED, FIXED, FIXED), (0.45, FIXED, FIXED), (0.2, 1.0, FIXED), (0.2, 1.0, 0.1))
"""Of the stretch, the learned moves and the free ones, under each rival."""
SHAPE_LOG_ODDS = (math.log(0.65), math.log(0.17), math.log(0.16), math.log(0.02))
"""An exponential, a stretched one, a learned shape, and a shape that no corpus held."""
SHAPES, FORMULAS = range(4), range(2)

# A walk's size goes in notches of this factor. It remembers for these powers of the scan's length:
# not at all, in between, and for good.
NOTCH = 1.5
MEMORIES = (-math.inf, 0.2, 0.45, 0.7, math.inf)
# In nats. The prior of a walk is spread over some 80 sizes and memories, of which a few fit.
WALK_COST, WALK_CELL_COST = 4.0, 5.0
# A shape that moves is rarer than a qubit or a readout that does.
STRETCH_COST = 3.0
# A further level brings a dwell time and a share of the visits, and each is worth some 2 nats.
LEVEL_COST = 4.0
# So many visits of a scan are expected to lie off their level, by this share of a jump.
NEW_LEVELS, NEAR_LEVEL = 0.2, 0.3
# In nats, besides the cost of saying where a break or a dip lies.
BREAK_COST, DIP_COST = 1.0, 3.0
# Along a parameter: the degrees of a smooth course, and the cost of choosing among them.
DEGREES, DEGREE_COST = (1, 2, 3, 4, 6, 8, 12), 2.0
# How many traces of a scan are expected to stray from all levels, or to hold no signal.
EXPECTED_STRAYS, EXPECTED_BLANKS = 0.1, 0.01
# More strays than this share are a walk.
MOST_STRAYS = 0.2
# A blank trace has a level and a noise of its own, which costs this many nats.
BLANK_COST = 5.0
# A trace with less than this share of the usual gain may be blank.
FAINT_GAIN = 0.2
# Traces closer than this share of the usual gap are taken to be that far apart.
LEAST_GAP = 0.05
# A gap of more than this many usual ones is a pause, in which nobody was looking.
PAUSE = 3.0

# ---- What is believed of the noise ----

# A point counts as much for an outlier as not at this squared distance, which is 4.5 sigma.
OUTLIER_DEVIANCE = 20.0
# The noise of one trace is known from the others as well as from this many points.
RAW_FREEDOM, SHOT_FREEDOM = 30.0, 1000.0
# This share of the usual stated variance is added to every point's.
UNSTATED_SHARE = 0.1
# An offset may walk within each sweep: in so many modes, at these sizes against a point's noise,
# and at this cost in nats.
DRIFT_MODES, DRIFT_SIZES, DRIFT_COST = 10, (0.25, 0.4, 0.6, 0.9, 1.4, 2.2, 3.5, 5.5, 9.0), 4.0
# The sizes of its modes fall as these powers of their order, from a random walk to 1/f noise.
DRIFT_COLOURS = (1.0, 0.75, 0.5)
# It turns by these angles from an offset toward a gain about the mean of the sweep. One that leaves
# the end of a decay in place is near 0.8.
DRIFT_TILTS = (-1.2, -0.8, -0.5, -0.25, 0.0, 0.25, 0.5, 0.8, 1.2)
FIRST_DRIFT_TILTS = (0.0, 0.5, -0.5)
# A raw signal's noise is followed over this many traces, if it changes by this factor in variance.
NOISE_TRACES, NOISE_CHANGE = 7, 2.5
# A raw value is cut off this many signals away, where it can only be an outlier.
WILDEST = 5.0
# Probabilities are kept this far from 0 and 1, where the weight of a point would be infinite:
# by the first or, if it is more, by the second over the shots.
EDGE, FEW_SHOTS_EDGE = 0.004, 0.03

# ---- How hard to search. These set the speed, and results should not hang on them. ----

# The survey: its steps in log decay time and in radians, and the envelopes tried under fringes.
TIME_STEP, FREQUENCY_STEP, MOST_FREQUENCIES, SURVEYED_ENVELOPES = 0.1, 0.5, 8192, 6
# It learns from this many traces in this many rounds, and expects a move in one gap of twenty.
SURVEYED_TRACES, SURVEY_ROUNDS, SURVEY_RATE = 96, 6, 0.05
# The readout starts from the mean over traces that hold this many shots together.
STARTING_SHOTS = 600
# Fringes that differ by more radians than this over the signal are different answers.
SAME_FRINGES = 2.5
# The longest step of each channel, beyond which a line is no guide.
LONGEST_STEPS = (math.inf, 1.0, 0.3, 0.6, 1.0, 0.7)
# A step that may lose more nats than this is halved, at most so many times.
STEP_SLACK, MOST_HALVINGS = 1.0, 5
# A fit ends when its evidence changes by less, or is given up when it cannot close its gap.
SETTLED_NATS, MOST_ROUNDS, HOPE = 0.2, 16, 6.0
# A reading of a trace with less probability than this is left out.
NEGLIGIBLE = 0.002
MOST_LEVELS, MOST_CLUSTERS, MOST_DIPS, BREAK_ROUNDS = 32, 5, 12, 14
# Breaks that are closer than this many gaps are not added in the same round.
BREAK_DISTANCE = 6
# The posterior is summed over at most this many settings of the walk and the shape.
MOST_SETTINGS = 12
# Bounds on the size of one array: of curves, and of likelihoods on the survey's grid.
CHUNK_POINTS, CHUNK_CELLS = 100_000, 500_000

# ---- The cross-check by the method for one trace ----

# Residuals are averaged over traces this near a usual one: in log decay time, or in radians over
# the signal's duration.
ALIKE_LOG_TIME, ALIKE_RADIANS = 0.8, 0.7
# If those are under this share of the scan, further groups join them, up to so many points.
CHECKED_SHARE, CHECKED_POINTS = 0.2, 600
# A point's outliers are chance, and left out, if it is trusted in this share of the traces.
CHANCE_OUTLIERS = 0.85
# The odds that the traces share something that a scan has no term for, and how far that then
# moves the logarithm of a decay time.
MISREAD_ODDS, MISREAD_WIDTH = 0.2, 0.1

# ---- Findings and verdicts ----

# A jump is reported at this probability and this significance.
SURE, JUMP_SIGMAS = 0.95, 3.0
# It leads to or from a level that holds this many traces.
LEAST_HELD = 2.5
# Dropouts take up at most this share of a scan, and the usual one lasts at most this many traces.
DROPOUT_SHARE, DROPOUT_TRACES = 0.2, 6
# Under a drift within sweeps, quick scatter of up to so many errors of one trace may be that drift.
DRIFT_SCATTER = 2.5
# A signal must beat flat lines by this many nats.
SIGNAL_NATS = 5.0
# How often noise alone may pass for a misfit.
FALSE_MISFITS = 1e-4
# Residuals are pooled in at most this many groups of delays.
MISFIT_GROUPS = 64
# A misfit of this rms, against the signal's size, means that the curve is of another kind.
WORST_MISFIT = 0.04
# Under this many periods in every trace, there is no telling fringes from the envelope.
FEWEST_SHARED_PERIODS = 0.7
# A decay time under this share of the first delay rests on the point at time zero alone.
SHORTEST_TIME = 0.4
# A variance of this many times the shots' is worth a finding.
NOTABLE_DISPERSION = 2.0
# A magnitude need not be linear in the population. That has put decay times 9 to 32% off.
MAGNITUDE_ERROR = 0.15
