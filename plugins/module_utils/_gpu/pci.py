"""AMD GPUs as the PCI bus and the graphics driver show them, with or without KFD."""

from __future__ import annotations

import re

from . import knowledge
from .devices import NAME_OF_DEVICE, TARGET_OF_DEVICE
from .kfd import AMD, Node
from .model import Gpu, unknown_gpu
from .tree import Tree, unsigned

DEVICES = "/sys/bus/pci/devices"
_ADDRESS = re.compile(r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")
# VGA, 3D and other display controllers, and accelerators. A card's audio and USB functions have other classes.
_GPU_CLASSES = (0x0300, 0x0302, 0x0380, 0x1200)
_PRODUCT_LISTS = ("/opt/amdgpu/share/libdrm/amdgpu.ids", "/usr/share/libdrm/amdgpu.ids")


def cards(tree: Tree) -> dict[str, Gpu]:
    """What the bus knows of each AMD GPU, by address."""
    folders = {name: f"{DEVICES}/{name}" for name in sorted(tree.names(DEVICES)) if _ADDRESS.fullmatch(name)}
    return {
        address: read_card(tree, folder, address)
        for address, folder in folders.items()
        if tree.number(f"{folder}/vendor", 16) == AMD and (tree.number(f"{folder}/class", 16) or 0) >> 8 in _GPU_CLASSES
    }


def card_behind(tree: Tree, node: Node, address: str | None) -> Gpu:
    """For a node that the scan of the bus did not match: the same files may be found through its render node."""
    folders = [f"{DEVICES}/{address}", f"/sys/class/drm/renderD{node.get('drm_render_minor')}/device"]
    for folder in folders:
        if tree.exists(folder) and tree.number(f"{folder}/vendor", 16) in (AMD, None):
            return read_card(tree, folder, address)
    return unknown_gpu()


def read_card(tree: Tree, folder: str, address: str | None) -> Gpu:
    device = tree.number(f"{folder}/device", 16)
    block = (tree.text(f"{folder}/ip_discovery/die/0/GC/0/{part}") or "" for part in ("major", "minor", "revision"))
    uevent = re.search(r"^DRIVER=(\S+)", tree.text(f"{folder}/uevent") or "", re.MULTILINE)
    render = [name for name in tree.names(f"{folder}/drm") if name.startswith("renderD")]

    gpu = unknown_gpu()
    gpu["pci"] = address
    gpu["device_id"] = device_id_text(device)
    gpu["gfx"] = knowledge.TARGET_OF_GRAPHICS_BLOCK.get(".".join(block)) or TARGET_OF_DEVICE.get(device or 0)
    gpu["name"] = (
        _product(tree, device, tree.number(f"{folder}/revision", 16))
        or tree.text(f"{folder}/product_name")
        or NAME_OF_DEVICE.get(device or 0)
    )
    gpu["uuid"] = uuid_text(tree.number(f"{folder}/unique_id", 16))
    gpu["driver"] = tree.link_name(f"{folder}/driver") or (uevent[1] if uevent else None)
    gpu["render_node"] = f"/dev/dri/{render[0]}" if render else None
    gpu["vram_bytes"] = tree.number(f"{folder}/mem_info_vram_total") or None
    gpu["vram_used_bytes"] = tree.number(f"{folder}/mem_info_vram_used")
    gpu["gtt_bytes"] = tree.number(f"{folder}/mem_info_gtt_total") or None
    gpu["gtt_used_bytes"] = tree.number(f"{folder}/mem_info_gtt_used")
    return gpu


def device_id_text(device: int | None) -> str | None:
    return f"0x{device:04x}" if device else None


def uuid_text(unique_id: int | None) -> str | None:
    """All zeros and, under WSL2, all ones stand for a GPU with no serial number."""
    return None if unique_id in (None, 0, (1 << 64) - 1) else f"GPU-{unique_id:016x}"


def _product(tree: Tree, device: int | None, revision: int | None) -> str | None:
    """The exact product from libdrm's list, whose rows are: device id, revision, name."""
    if device is None or revision is None:
        return None
    for path in _PRODUCT_LISTS:
        for row in re.finditer(rf"^{device:04X},\s*(\w+),\s*(?:AMD )?(.+)", tree.text(path) or "", re.MULTILINE):
            if unsigned(row[1], 16) == revision:
                return row[2].strip()
    return None
