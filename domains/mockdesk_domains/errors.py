"""The error for a scenario that cannot be used."""

from mockdesk_contracts.base import MockdeskError
from mockdesk_contracts.parsing import Location, dotted


class ScenarioError(MockdeskError):
    """`location` is the path to the value at fault, so that a loader can turn it into a line."""

    def __init__(self, location: Location, problem: str) -> None:
        super().__init__(f"{dotted(location)}: {problem}" if location else problem)
        self.location, self.problem = location, problem
