import pytest

from demur.proof.evm.symbolic.oracle import Oracle
from demur.proof.solver import Solver


@pytest.fixture(scope="session")
def oracle():
    with Solver() as solver:
        yield Oracle(solver)
