"""From an image to the program of a deployment. No I/O."""

from __future__ import annotations

from .._errors import FleetError
from .._paths import BUILDS
from .._values import Json


def program_in(image: Json, service: Json) -> Json:
    """`image` is as the step `obtain` describes it, with the labels of its last layer."""
    if not image["id"]:
        return {"image": None}
    named = service["image_name"] or "gpu_containers_base_image"
    if service["device"] == "gpu" and not image["rocm"]["version"]:
        raise FleetError(
            f"{service['unit']} is meant for the GPU, and {named} has no ROCm in /opt/rocm or /usr. "
            "Name an image that has, or set device to cpu."
        )
    labels = image["labels"]
    program = {"image": image["id"], "rocm": image["rocm"], "targets": labels.get("targets", [])}
    if service["engine"] == "llama":
        if executable := labels.get("program") or image["programs"].get("llama-server"):
            return {**program, "prefix": "", "executable": executable}
        raise FleetError(
            f"{named} has no llama-server beside its entry point, in its working folder or on its PATH. "
            f"Give {service['unit']} an image such as llama.cpp's server-rocm, or none to have one built."
        )
    if labels.get("inputs", {}).get("recipe") != service["engine"]:
        raise FleetError(
            f"{named} is not an image that gfxfleet.rocm built for the engine {service['engine']}, so it lacks the "
            f"application that {service['unit']} starts. To build on it, make it gpu_containers_base_image, and take "
            "image out of the instance."
        )
    return {**program, "prefix": str(BUILDS / labels["build"])}


def outlook(image: Json, service: Json) -> str:
    """The image's line in the plan."""
    said = []
    if not image["id"]:
        said.append(f"{service['image_name']} would be pulled" if service["image_name"] else "an image would be built")
    if image["rocm"] and image["rocm"]["version"]:
        kernels = ", ".join(image["rocm"]["blas_targets"]) or "no target"
        said.append(f"its image has ROCm {image['rocm']['version']}, with rocBLAS for {kernels}")
    return f"{service['unit']}: {'; '.join(said) or 'its image has no ROCm'}"
