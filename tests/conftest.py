from pathlib import Path

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The tests run in several processes, whose thread pools would fight over the cores.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def shared_data():
    """Other people's public data, which is kept beside the repository and not in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder
