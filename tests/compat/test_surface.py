"""A program written against a release keeps working in every later one."""

import pytest

from tests.compat.surface import recorded, surface


@pytest.mark.parametrize("kind", ["python", "cli", "http"])
def test_the_public_surface_loses_nothing_and_gains_nothing_by_accident(kind):
    now, then = ({fact for fact in facts if fact.startswith(kind)} for facts in (surface(), recorded()))
    assert then
    assert then - now == set(), "These were released, and must stay."
    assert now - then == set(), "If these are meant to be public, run: python -m tests.compat.surface"
