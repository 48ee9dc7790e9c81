import pytest

from demur.proof import api


@pytest.fixture(scope="module")
def session():
    with api.Session() as started:
        yield started
