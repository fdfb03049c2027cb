"""The controller's side of a service's image: pulling it, and building its layers."""

from __future__ import annotations

from ..module_utils._containers.images import reference
from ..module_utils._containers.options import plan_in_image
from ..module_utils._containers.program import outlook, program_in
from ..module_utils._values import Json
from ..plugin_utils import _runner
from ._build import ActionModule as BuildAction


class ActionModule(BuildAction):
    module = "_containers"

    def runner(self) -> Json:
        missing = not self.call("runner", runner=_runner.version())["installed"]
        if missing and not self._task.check_mode:
            self.install_runner()
        return {"changed": missing}

    def obtain(self) -> Json:
        service = self.arguments["service"]
        base = not service["image_name"]
        variable = "gpu_containers_base_image" if base else f"the image of {service['unit']}"
        name = reference(service["image_name"] or self.arguments["base_image"], variable)
        request = {"runtime": service["runtime"], "on_gpu": service["device"] == "gpu", "base": base}
        found = self.job("obtain", name, name=name, variable=variable, **request)
        if base and request["on_gpu"]:  # The builds would refuse the same, with advice that suits a host.
            selection = {key: self.shared[key] for key in ("gpus", "gfx_targets", "hsa_override")}
            plan_in_image(self.variables["ansible_facts"]["amdgpu"], found["image"]["rocm"], **selection)
        return found

    def layer(self) -> Json:
        """Add the order's build to the image. Returns the build, and the image that holds it."""
        image, order = self.arguments["image"], self._order()
        request = {"runtime": image["runtime"], "parent": image["id"], "order": order}
        found = self.call("look", **request) if image["id"] else {"present": False}
        if changed := not found["present"]:
            if self._task.check_mode or found["packages"]:
                return {**found, "changed": self._task.check_mode, "name": None, "image": {**image, "id": None}}
            self._make({**request, "rocm": image["rocm"]})
            found = self.call("look", **request)
        return {**found, "changed": changed, "image": {**image, "id": found["id"], "labels": found["labels"]}}

    def program(self) -> Json:
        image, service = self.arguments["image"], self.arguments["service"]
        return {"program": program_in(image, service), "outlook": outlook(image, service)}

    def _make(self, request: Json) -> None:
        sources, title = request["order"]["sources"], f"{request['order']['recipe']} in an image"
        request["supplied"] = [name for name, source in sources.items() if "digest" in source]
        if wanted := self.job("build", title, **request).get("wants"):
            with self.sent(
                {sources[name]["digest"]: self._local(sources[name]) for name in wanted}, "the sources"
            ) as parcels:
                self.job("build", title, parcels=parcels, **request)
