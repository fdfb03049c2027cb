"""Run the rules over a host and a log, and put each symptom under its cause."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypedDict

from .._errors import FleetError
from .._gpu.rocminfo import SAVED_OUTPUT
from . import blanks
from .host import Host
from .paste import MAX_CHARACTERS, Message, Paste
from .rule import SEVERITIES, NotRun, Rule, Seen, Severity
from .rules.catalogue import RULES
from .rules.symptoms import SERVICE_DOWN

_MAX_EVIDENCE_LINES = 8


class Symptom(TypedDict):
    id: str
    severity: Severity
    title: str
    evidence: str
    cause: str
    fix: str
    source: str


class Finding(Symptom):
    symptoms: list[Symptom]


class CheckNotRun(TypedDict):
    id: str
    reason: str


class Diagnosis(TypedDict):
    findings: list[Finding]
    checks_not_run: list[CheckNotRun]


class _Found(NamedTuple):
    rule: Rule
    finding: Symptom
    in_state: bool


def diagnose(host: Host, rules: Sequence[Rule] = RULES) -> Diagnosis:
    logs = [host.log] if host.log else []
    if not host.tree.live and (saved := host.tree.text(SAVED_OUTPUT)):
        logs.append(Paste(saved[-MAX_CHARACTERS:]))
    journals = _journals(host) if any(rule.id == SERVICE_DOWN and rule.check for rule in rules) else []
    values: dict[str, str] = {}
    with suppress(Exception):  # The fixes then keep their placeholders.
        values = blanks.of_host(host)
    found: list[_Found] = []
    not_run: dict[str, str] = {}
    for rule in rules:
        state = list(_in_state(rule, host, not_run))
        quotes = [quote for paste in logs for quote in in_log(rule, paste)]
        if reported := [quote for paste in journals for quote in in_log(rule, paste)]:
            rule, quotes = replace(rule, explains=(*rule.explains, SERVICE_DOWN)), quotes + reported
        if state or quotes:
            found.append(_Found(rule, _finding(rule, state, quotes, values), in_state=bool(state)))
    reasons = {**not_run, **host.unread()}
    return Diagnosis(
        findings=_folded(found),
        checks_not_run=[CheckNotRun(id=name, reason=reason) for name, reason in reasons.items()],
    )


def in_log(rule: Rule, paste: Paste) -> Iterator[Seen]:
    for message in rule.messages:
        if quote := paste.find(Message(message) if isinstance(message, str) else message):
            if "gfx" in quote.values:
                quote.values["remedy"] = blanks.remedy(quote.values["gfx"])
            # The failure has happened, whatever the same state would mean on a quiet host.
            yield Seen(quote.text, "error", "", **quote.values)


def address(source: str) -> str:
    repository, _, number = source.partition("#")
    return source if "://" in source else f"https://github.com/{repository}/issues/{number}"


def _journals(host: Host) -> list[Paste]:
    try:
        return [Paste(service.journal[-MAX_CHARACTERS // 8 :]) for service in host.services_down]
    except Exception:
        return []  # The rule about services meets the same, and reports it.


def _in_state(rule: Rule, host: Host, not_run: dict[str, str]) -> Iterator[Seen]:
    try:
        yield from rule.check(host) if rule.check else ()
    except (NotRun, FleetError) as reason:
        not_run[rule.id] = str(reason)
    except Exception as error:  # A broken host may hold anything, and one odd file must not end the visit.
        not_run[rule.id] = f"It met something unexpected: {type(error).__name__}: {error}"


def _finding(rule: Rule, state: list[Seen], quotes: list[Seen], values: dict[str, str]) -> Symptom:
    evidence = list(dict.fromkeys(seen.evidence for seen in (*quotes[:3], *state)))
    if len(evidence) > _MAX_EVIDENCE_LINES:
        evidence[_MAX_EVIDENCE_LINES - 1 :] = [f"and {len(evidence) - _MAX_EVIDENCE_LINES + 1} more"]
    # The host's state knows more than a log does, so its fixes are the ones given.
    quoted = {name: value for seen in reversed(quotes) for name, value in seen.values.items()}
    fixes = [seen.fix or blanks.fill(rule.fix, {**values, **seen.values}) for seen in state]
    return Symptom(
        id=rule.id,
        severity=_worst(seen.severity or rule.severity for seen in (*state, *quotes)),
        title=rule.title,
        evidence="\n".join(evidence),
        cause=rule.cause,
        fix="\n".join(dict.fromkeys(fixes)) or blanks.fill(rule.fix, {**values, **quoted}),
        source=address(rule.source),
    )


def _folded(found: list[_Found]) -> list[Finding]:
    """A cause is as grave as its worst symptom. Of several possible causes, the gravest and then the earliest wins."""
    roots: list[tuple[Finding, list[Rule]]] = []
    for rule, one, in_state in found:
        causes = [
            (finding, chain)
            for finding, chain in roots
            if any(rule.id in link.explains or (rule.id in link.sounds_like and not in_state) for link in chain)
        ]
        if not causes:
            roots.append(({**one, "symptoms": []}, [rule]))
            continue
        cause, chain = min(causes, key=lambda root: SEVERITIES.index(root[0]["severity"]))
        chain.append(rule)
        cause["symptoms"].append(one)
        cause["severity"] = _worst((cause["severity"], one["severity"]))
    return sorted((finding for finding, _ in roots), key=lambda finding: SEVERITIES.index(finding["severity"]))


def _worst(severities: Iterable[Severity]) -> Severity:
    return min(severities, key=SEVERITIES.index)
