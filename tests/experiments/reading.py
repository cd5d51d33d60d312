"""Reading an ExperimentData in tests."""

from qiskit_paraqnn import ParaQNNAnalysis


def quick():
    return ParaQNNAnalysis(plot=False, curve_fit=False)


def results(data):
    """The analysis results by name, once they are in."""
    assert not data.block_for_results().errors()
    return {row.name: row for row in data.analysis_results(dataframe=True).itertuples()}


def results_by_qubit(data):
    assert not data.block_for_results().errors()
    rows = data.analysis_results(dataframe=True).itertuples()
    return {(row.name, row.components[0].index): row for row in rows}


def counts(data):
    return [record["counts"] for record in data.block_for_results().data()]


def agrees(row, truth, precision=0.05):
    """Whether a result is good, has an error bar under `precision`, and holds the truth in it."""
    value = row.value
    return row.quality == "good" and abs(value.n - truth) < 4 * value.s < 4 * precision * abs(truth)
