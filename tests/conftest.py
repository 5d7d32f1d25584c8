import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the developer's settings or learned models."""
    monkeypatch.setenv("INITIATIVE_HOME", str(tmp_path_factory.mktemp("home")))
