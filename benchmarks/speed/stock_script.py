"""What a user would write without ParaQNN: `python stock_script.py t1.csv [figure.png]`."""

import csv
import sys

from qiskit_experiments.framework import ExperimentData
from qiskit_experiments.library.characterization import T1Analysis

if __name__ == "__main__":
    table, *figure = sys.argv[1:]
    with open(table, newline="") as file:
        _, *rows = csv.reader(file)
    data = ExperimentData()
    data.add_data(
        [
            {
                "counts": {"1": int(ones), "0": int(shots) - int(ones)},
                "shots": int(shots),
                "metadata": {"xval": 1e-6 * float(delay)},
            }
            for delay, ones, shots in rows
        ]
    )
    analysis = T1Analysis()
    analysis.set_options(plot=bool(figure))
    analysis.run(data).block_for_results()
    print(data.analysis_results("T1", dataframe=True).value.item())
    if figure:
        data.figure(0).figure.savefig(figure[0])
