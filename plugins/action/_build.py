"""The controller's side of a build: its sources, its job and its archive."""

from __future__ import annotations

from pathlib import Path

from ..module_utils._build.order import parse
from ..module_utils._errors import FleetError
from ..module_utils._fetch import sources
from ..module_utils._values import Json
from ..plugin_utils import _shipped, _uv_lock
from ..plugin_utils._action import StepAction


class ActionModule(StepAction):
    module = "_build"

    def look(self) -> Json:
        found = self.call("look", order=self._order(), current=bool(self.arguments.get("current")))
        lacking = found["name"] and not found["present"]
        return {**found, "cached": bool(lacking and self.cache.build(found["name"]))}

    def tools(self) -> Json:
        return self.call("tools", order=self._order(), inputs=self.arguments["build"]["inputs"])

    def compile(self) -> Json:
        order, build = self._order(), self.arguments["build"]
        supplied = [name for name, source in order["sources"].items() if self._supplies(source)]
        request = {"order": order, "inputs": build["inputs"], "supplied": supplied}
        answer = self.job("compile", build["name"], **request)
        if "lacks" in answer:  # A builder, which did not make the builds that this one stands on.
            for name in answer["lacks"]:
                self._deliver(name)
            answer = self.job("compile", build["name"], **request)
        if "wants" not in answer:
            return {**answer, "changed": True}
        wanted = [sources.at(order["sources"][name], build["inputs"]["sources"][name]) for name in answer["wants"]]
        with self.sent({source["digest"]: self._local(source) for source in wanted}, "the sources") as parcels:
            return self.job("compile", build["name"], parcels=parcels, **request)

    def collect(self) -> Json:
        name = self.arguments["build"]["name"]
        with self.cache.lock(name):
            if self.cache.build(name):
                return {"changed": False}
            packed = self.call("pack", name=name, uid=self.login_uid())
            record = {key: packed[key] for key in ("sha256", "bytes", "unpacked")}
            with self.inbox(str(Path(packed["path"]).parent)):
                self.cache.add_build(name, record, lambda path: self._connection.fetch_file(packed["path"], str(path)))
        return {"changed": True}

    def deliver(self) -> Json:
        return self._deliver(self.arguments["build"]["name"])

    def _deliver(self, name: str) -> Json:
        if not (record := self.cache.build(name)):
            raise FleetError(
                f"The build {name} did not reach the controller. See the failure of the host that made it."
            )
        with self.sent({name: self.cache.archive_of(name)}, f"the build {name}") as parcels:
            return self.call("unpack", name=name, parcels=parcels, unpacked=record["unpacked"])

    def lacks(self) -> Json:
        return self.call("lacks", packages=self.arguments["packages"])

    def _order(self) -> Json:
        """The order, with the sources that the controller supplies already pinned."""
        given = {name: _shipped.expand(source) for name, source in self.arguments["order"].get("sources", {}).items()}
        derived = {name: given.pop(name) for name, source in list(given.items()) if "uv_lock_of" in (source or {})}
        order = parse({**self.arguments["order"], "sources": given})
        for name, source in order["sources"].items():
            if "src" in source:
                path = self.find(source["src"], source["variable"])
                digest = self.cache.packed(path) if path.is_dir() else self.cache.checksum(path)
                order["sources"][name] = sources.with_digest(source, digest)
            elif not source.keys() & {"path", "wheels"} and self.on_controller:
                order["sources"][name] = sources.pin(source)
        # A host that has internet leaves a project's uv.lock to uv.
        for name, wanted in derived.items() if self.on_controller else ():
            project = order["sources"][wanted["uv_lock_of"]]
            if "path" in project:
                raise FleetError(f"{project['variable']}: the controller cannot read a path on the host. Use src.")
            order["sources"][name] = _uv_lock.as_source(self._local(project), project["variable"], wanted)
        return order

    def _supplies(self, source: Json) -> bool:
        return "digest" in source or ("wheels" in source and self.on_controller)

    def _local(self, source: Json) -> Path:
        if "src" not in source:
            return sources.fetch(source, self.cache.sources, self.progress(source["variable"]))
        path = self.find(source["src"], source["variable"])
        return self.cache.sources / str(source["digest"]) if path.is_dir() else path
