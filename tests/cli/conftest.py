import shlex

import numpy as np
import pytest
from click.testing import CliRunner

from qiskit_paraqnn.cli import main
from tests.ibm_stand_in import StandInService


@pytest.fixture
def paraqnn(tmp_path, monkeypatch):
    """Run the command in an empty folder. An exception that reaches the user fails the test."""
    monkeypatch.chdir(tmp_path)

    def invoke(arguments, status=0):
        result = CliRunner().invoke(main, shlex.split(arguments), catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "Unexpected" not in result.stderr
        return result

    return invoke


@pytest.fixture
def service(monkeypatch):
    """The saved account, played by the stand-in."""
    stand_in = StandInService()
    monkeypatch.setattr("qiskit_ibm_runtime.QiskitRuntimeService", lambda: stand_in)
    return stand_in


@pytest.fixture
def t1_table(tmp_path):
    def write(name, t1_us):
        delays = np.linspace(0, 4 * t1_us, 31)
        ones = np.random.default_rng(t1_us).binomial(2000, 0.02 + 0.95 * np.exp(-delays / t1_us))
        (tmp_path / name).parent.mkdir(exist_ok=True)
        rows = np.column_stack([delays, ones])
        np.savetxt(tmp_path / name, rows, delimiter=",", header="delay_us,counts", comments="")

    return write
