import pytest
from qiskit_ibm_runtime.fake_provider import FakeFez, FakeManilaV2

from qiskit_paraqnn.devices import backend_from_profile
from tests.ibm_stand_in import StandInService


@pytest.fixture(scope="session")
def fez():
    return FakeFez()


@pytest.fixture
def manila():
    return FakeManilaV2()


@pytest.fixture
def simulated():
    return backend_from_profile(seed=11)


@pytest.fixture
def service():
    return StandInService()


@pytest.fixture
def ibm(service):
    return service.backend("ibm_manila")
