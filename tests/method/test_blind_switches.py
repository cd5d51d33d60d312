"""The default drive-decay-probe sweep, with its schedule hidden."""

import pytest

from qiskit_paraqnn import ParaQNNDriveDecayProbe, analyze, backend_from_profile, reconstruct


@pytest.mark.parametrize("seed", [1, 14, 16])
def test_the_switches_are_found_and_no_beat_stands_in_for_them(seed):
    run = ParaQNNDriveDecayProbe(qubit=0).run(backend_from_profile(seed=seed), analysis=None)
    trace = analyze(run, curve_fit=False)[0].result.trace
    blind = reconstruct(trace.times, trace.values, trace.shots, "drive_decay_probe")
    assert blind.switch_times == pytest.approx([s.start for s in trace.schedule[1:]], rel=0.1)
    assert "beating" not in [each.name for each in blind.findings]
