"""Keep each scenario, large table and corpus once, by hash, wherever many logs travel together."""

from collections.abc import Iterable, Mapping
from typing import Any

from mockdesk_contracts.base import MockdeskError
from mockdesk_contracts.log import Log
from mockdesk_contracts.run import Episode, Packed, PackedEpisode, PackedSession
from mockdesk_contracts.scenario import Scenario
from mockdesk_contracts.tables import encode_table

_LARGE = 2048
_SECTIONS = ("state", "knowledge")
_REFERENCE = "$blob"


def pack_scenario(scenario: Scenario, blobs: dict[str, Any]) -> dict[str, Any]:
    """The scenario as JSON, with each large list moved into `blobs`."""

    def pack(value: Any) -> Any:
        if not isinstance(value, list) or len((table := encode_table(value)).text) < _LARGE:
            return value
        blobs.setdefault(table.hash, value)
        return {_REFERENCE: table.hash}

    data = scenario.data
    return data | {name: {k: pack(v) for k, v in data[name].items()} for name in _SECTIONS if name in data}


def blob_references(data: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """Each place where a packed scenario points at a blob: its section, its key and the blob's hash."""
    return [
        (name, key, value[_REFERENCE])
        for name in _SECTIONS
        if isinstance(data.get(name), dict)
        for key, value in data[name].items()
        if isinstance(value, dict) and value.keys() == {_REFERENCE}
    ]


def unpack_scenario(data: Mapping[str, Any], blobs: Mapping[str, Any]) -> Scenario:
    whole = dict(data)
    for name, key, blob in blob_references(data):
        if blob not in blobs:
            raise MockdeskError(f"Scenario {data.get('id')} needs the blob {blob} for {name}.{key}, which is missing.")
        whole[name] = {**whole[name], key: blobs[blob]}
    return Scenario.model_validate(whole)


def pack(episodes: Iterable[Episode], *, logs: bool = True) -> Packed:
    packed = Packed(episodes=[])
    for episode in episodes:
        scenario = episode.scenario
        if logs and scenario.hash not in packed.scenarios:
            packed.scenarios[scenario.hash] = pack_scenario(scenario, packed.blobs)
        sessions = [
            PackedSession(
                session_id=log.session_id, events=log.events if logs else None, ended=log.ended, sealed=log.sealed
            )
            for log in [*episode.earlier, *([episode.log] if episode.log else [])]
        ]
        packed.episodes.append(
            PackedEpisode(
                index=episode.index,
                scenario_id=scenario.id,
                scenario_hash=scenario.hash,
                arm=episode.arm,
                trial=episode.trial,
                sessions=sessions,
                late_crash=episode.late_crash,
            )
        )
    return packed


def unpack(packed: Packed) -> list[Episode]:
    scenarios = {key: unpack_scenario(data, packed.blobs) for key, data in packed.scenarios.items()}
    episodes = []
    for entry in packed.episodes:
        if entry.scenario_hash not in scenarios:
            raise MockdeskError(f"Episode {entry.index} needs the scenario {entry.scenario_id}, which is missing.")
        scenario = scenarios[entry.scenario_hash]
        logs = [Log.model_validate({**vars(session), "scenario": scenario}) for session in entry.sessions]
        episodes.append(
            Episode(
                index=entry.index,
                scenario=scenario,
                arm=entry.arm,
                trial=entry.trial,
                log=logs[-1] if logs else None,
                earlier=logs[:-1],
                late_crash=entry.late_crash,
            )
        )
    return episodes
