"""What stands in the way of a ROCm, and whether the role may take it away."""

from __future__ import annotations

from typing import NamedTuple

from .._errors import FleetError
from .components import CLASHING
from .names import classic_release, layout_of, listing, of_layout
from .offers import Offer
from .situation import Situation
from .sources import ForeignSource

INSTALLER = "amdgpu-install"


class Clearance(NamedTuple):
    packages: list[str]
    sources: list[str]
    reasons: list[str]


def clear_way(situation: Situation, offer: Offer) -> Clearance:
    packages = _clashing(situation, offer)
    sources = [source for source in situation.host["foreign_sources"] if not _only_driver(source)]
    if offer.installation and not situation.settings.migrate:
        return Clearance([], [], _tolerated(situation, offer, packages, sources))

    packages += situation.installed(INSTALLER)
    strangers = [name for name in packages if name not in situation.host["record"]["added"]]
    # Another release's apt source does no harm, since the role asks for names with the version in them.
    harmful = sources if offer.source == "distro" or situation.settings.migrate else []
    if (strangers or harmful) and not situation.settings.migrate:
        raise FleetError(
            f"{offer.title} cannot be installed beside {_described(situation, strangers, harmful)}. Set "
            "rocm_migrate: true to let the role remove what is in the way, which cannot be rolled back."
        )
    reasons = [f"{offer.title} replaces {_described(situation, packages, harmful)}."] if packages or harmful else []
    return Clearance(packages, [movable(source) for source in harmful], reasons)


def sources_of(situation: Situation, uri: str) -> list[ForeignSource]:
    """Somebody else's entries for this address. apt refuses a second one with another key."""
    place = uri.partition("://")[2]
    return [
        one for one in situation.host["foreign_sources"] if any(u.partition("://")[2] == place for u in one["uris"])
    ]


def _clashing(situation: Situation, offer: Offer) -> list[str]:
    packages = situation.host["packages"]
    classic = of_layout(packages, "classic")
    if offer.layout == "distro":
        return classic + of_layout(packages, "per_target")
    distro = {name for pattern in CLASHING for name in situation.installed(pattern)}
    found = sorted(name for name in distro if layout_of(name, packages[name]) == "distro")
    if offer.layout == "per_target":
        return found + classic
    unversioned = [name for name in classic if not name.endswith(classic_release(packages[name]) or "")]
    return found + of_layout(packages, "per_target") + ([] if offer.unversioned else unversioned)


def _tolerated(situation: Situation, offer: Offer, packages: list[str], sources: list[ForeignSource]) -> list[str]:
    packages = packages + situation.installed(INSTALLER)
    if not (packages or sources or offer.unversioned):
        return []
    found = _described(situation, packages, sources) or "AMD's packages without a version in their names"
    return [f"The host has {found}, which the role leaves alone. rocm_migrate: true puts it in charge."]


def _described(situation: Situation, packages: list[str], sources: list[ForeignSource]) -> str:
    versions = situation.host["packages"]
    distro = [name for name in packages if layout_of(name, versions[name]) == "distro"]
    amd = [name for name in packages if name not in distro and name != INSTALLER]
    parts = [f"a set-up by {INSTALLER}"] if INSTALLER in packages else []
    parts += [f"AMD's packages {listing(amd)}"] if amd else []
    parts += [f"the distribution's packages {listing(distro)}"] if distro else []
    parts += [f"the package source {source['path']}" for source in sources]
    return " and ".join(parts)


def _only_driver(source: ForeignSource) -> bool:
    return all("/amdgpu/" in uri or "/graphics/" in uri for uri in source["uris"])


def movable(source: ForeignSource) -> str:
    if source["shared"]:
        raise FleetError(
            f"{source['path']} lists {source['uris'][0]} among other sources, so the role cannot set the file aside. "
            "Remove that entry, and run again."
        )
    return source["path"]
