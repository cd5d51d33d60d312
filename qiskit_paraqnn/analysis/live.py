"""Runs from the objects that Qiskit hands back, and from job ids."""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from qiskit import QiskitError, QuantumCircuit, qpy
from qiskit.primitives import BitArray, PrimitiveResult
from qiskit.primitives.containers.sampler_pub import SamplerPub
from qiskit.providers import BackendV2
from qiskit.result import Result

from ..devices.export import neighbour_pairs
from ..devices.lookup import saved_account
from ..errors import InputError, ParaQNNError
from ..storage.jobs.delays import Pub, lacks_delays, with_delays
from ..storage.jobs.dry_runs import refuse_dry_run
from ..storage.jobs.info import with_job_info
from ..storage.jobs.qpy import NEWEST_VERSION, scan_qpy
from ..storage.jobs.registers import records_of_pub, unpack_bits
from ..storage.jobs.results import essential_records, run_from_result
from ..storage.jobs.time_steps import Provenance
from ..storage.jobs.timing import live_chunks, with_spans
from ..storage.measurement import ReadOptions
from ..storage.runs.composite import describe_experiment
from ..storage.runs.records import Record
from ..storage.runs.run import Run
from .fetching import fetch_missing, fetch_result, is_remote


def run_from_object(source: Any, options: ReadOptions) -> Run:
    """Return the run in an ExperimentData, a job, a PrimitiveResult or a Result.

    Jobs that are still running are waited for.
    """
    if isinstance(source, PrimitiveResult):
        return _from_primitive_result(source)
    if isinstance(source, Result):
        return run_from_result(source.to_dict())
    if hasattr(source, "experiment_type") and hasattr(source, "data"):
        return _from_experiment_data(source)
    if hasattr(source, "job_id") and hasattr(source, "result"):
        return _from_job(source, options)
    raise InputError(
        f"Cannot analyze a {type(source).__name__}: give an ExperimentData, a job, a result, "
        f"a job id, a file, a DataFrame or a Trace."
    )


def fetch_run(job_ids: Sequence[str], options: ReadOptions, service: Any = None) -> Run:
    """Fetch the jobs that make up one experiment, by default with the user's saved account."""
    if service is None:
        service = saved_account()
    runs, failures = [], []
    for job_id in job_ids:
        try:
            runs.append(_from_job(service.job(job_id), options))
        except QiskitError as error:
            failures.append(f"Cannot fetch job {job_id}: {error.message}")
        except OSError as error:
            failures.append(
                f"Cannot fetch job {job_id} ({type(error).__name__}): check the network."
            )
        except ParaQNNError as error:
            failures.append(str(error))
    if not runs:
        raise ParaQNNError(" ".join(failures))
    return replace(
        runs[0],
        records=[record for run in runs for record in run.records],
        job_ids=tuple(job_ids),
        notes=(*dict.fromkeys(note for run in runs for note in run.notes), *failures),
    )


def timed_records(data: Any) -> list[Record]:
    """Return the records that an ExperimentData has now, with the timing that it discards."""
    # Threads add each job's records as its result arrives, and not in the order of the jobs.
    places = {job_id: place for place, job_id in enumerate(data.job_ids)}
    records = essential_records(sorted(data.data(), key=lambda r: places.get(r.get("job_id"), -1)))
    for job in filter(is_remote, data.jobs()):
        own = [index for index, each in enumerate(records) if each.get("job_id") == job.job_id()]
        # The counts are here already, and are worth having without their timing.
        with suppress(QiskitError, OSError):
            chunks = live_chunks(getattr(job.result(), "metadata", {})) if own else ()
            timed = with_spans([[records[index]] for index in own], chunks)
            for index, record in zip(own, timed, strict=True):
                records[index] = record
    return records


def coupling_of(backend: Any) -> tuple[tuple[int, int], ...]:
    """Return each pair of coupled qubits once; none when the backend does not say."""
    is_known = isinstance(backend, BackendV2)
    return neighbour_pairs(backend, range(backend.num_qubits)) if is_known else ()


def _from_primitive_result(result: PrimitiveResult) -> Run:
    pubs = []
    for pub in result:
        registers = [
            unpack_bits(each.array, each.num_bits) if isinstance(each, BitArray) else each
            for each in pub.data.values()
        ]
        pubs.append(records_of_pub(registers, pub.data.shape, pub.metadata))
    return Run(with_spans(pubs, live_chunks(result.metadata)))


def _from_experiment_data(data: Any) -> Run:
    failures = fetch_missing(data.block_for_results())
    records = timed_records(data)
    returned = {record.get("job_id") for record in data.data()}
    lost = [each for each in data.job_ids if each not in returned and None not in returned]
    notes = failures or [f"Job {each} returned no data." for each in lost]
    return Run(
        records,
        job_ids=tuple(data.job_ids),
        backend=data.backend_name or None,
        coupling=coupling_of(data.backend),
        experiment=describe_experiment(data.experiment_type, data.metadata),
        out_of_service=sorted({int(qubit) for qubit, *_ in data.metadata.get("skipped", ())}),
        notes=notes,
    )


def _from_job(job: Any, options: ReadOptions) -> Run:
    result = fetch_result(job)
    backend = job.backend() if hasattr(job, "backend") else None
    run = run_from_object(result, options)
    name = getattr(backend, "name", run.backend)
    refuse_dry_run(name, [job.job_id()])
    run = replace(run, job_ids=(job.job_id(),), backend=name, coupling=coupling_of(backend))
    run = replace(run, records=[{**each, "job_id": job.job_id()} for each in run.records])
    if options.times is not None or not lacks_delays(run.records):
        return run
    provenance = Provenance(name, getattr(job, "creation_date", None), _step_today(backend))
    inputs = getattr(job, "inputs", {})
    if isinstance(inputs, dict) and isinstance(inputs.get("quantum_program"), dict):
        # The runtime leaves inputs that it could not convert as they are in the info file.
        info = {"id": job.job_id(), "backend": name, "params": inputs}
        return with_job_info(run, info, options, provenance)
    submitted = _submitted(inputs)
    if not submitted:
        return run
    units = {
        each.operation.unit
        for circuit, _ in submitted
        for each in circuit.get_instructions("delay")
    }
    if len(units) > 1:
        raise InputError("The job's delays are in several units: give the times with `times=`.")
    options = replace(options, time_unit=options.time_unit or next(iter(units), None))
    return with_delays(run, [_scanned(*each) for each in submitted], options, provenance)


def _step_today(backend: Any) -> float | None:
    # A retired device has no target, and raises when asked for one.
    with suppress(AttributeError, QiskitError, TypeError):
        return backend.dt
    return None


def _submitted(inputs: Any) -> list[tuple[QuantumCircuit, Any]]:
    """Return each circuit of a job with its parameter values."""
    program = inputs.get("quantum_program") if isinstance(inputs, dict) else inputs
    if program is not None:
        return [(each.circuit, getattr(each, "circuit_arguments", ())) for each in program.items]
    pubs = map(SamplerPub.coerce, inputs.get("pubs", ()))
    return [(pub.circuit, pub.parameter_values.as_array()) for pub in pubs]


def _scanned(circuit: QuantumCircuit, values: Any) -> Pub:
    # Through QPY, so that a job and its download are read by the same code.
    payload = io.BytesIO()
    qpy.dump(circuit, payload, version=min(NEWEST_VERSION, qpy.QPY_VERSION))
    return scan_qpy(payload.getvalue())[0], np.asarray(values, dtype=float)
