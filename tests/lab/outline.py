"""The outline of a GPU: the KFD topology that the driver would publish under /sys/class. No kernel can run on it."""

# target: (PCI device id, GiB of VRAM)
CARDS = {
    "gfx90a": (0x740F, 64),
    "gfx90c": (0x1638, 2),
    "gfx906": (0x66AF, 16),
    "gfx942": (0x74A1, 192),
    "gfx1030": (0x73BF, 16),
    "gfx1031": (0x73DF, 12),
    "gfx1036": (0x164E, 2),
    "gfx1100": (0x744C, 24),
    "gfx1101": (0x747E, 16),
    "gfx1151": (0x1586, 2),
    "gfx1201": (0x7550, 16),
}


def write(sys_class, targets):
    """Write a CPU node and one node for each target, and return the device nodes that belong to them."""
    sys_class.mkdir(parents=True)
    if not targets:
        return []
    nodes = sys_class / "kfd/kfd/topology/nodes"
    _node(nodes / "0", 0, {"cpu_cores_count": 16, "simd_count": 0, "gfx_target_version": 0}, heap=0, gib=64)
    for index, target in enumerate(targets):
        device, gib = CARDS[target]
        properties = {
            "cpu_cores_count": 0,
            "simd_count": 192,
            "simd_per_cu": 2,
            "gfx_target_version": int(target[3:-2]) * 10000 + int(target[-2], 16) * 100 + int(target[-1], 16),
            "vendor_id": 0x1002,
            "device_id": device,
            "location_id": (0xE3 + index) << 8,  # a bus that the machine underneath is unlikely to have
            "domain": 0,
            "drm_render_minor": 128 + index,
            "unique_id": 0x1AB0000000000001 + index,
        }
        _node(nodes / str(index + 1), 1000 + index, properties, heap=1, gib=gib)
    return ["/dev/kfd", *(f"/dev/dri/renderD{128 + index}" for index in range(len(targets)))]


def _node(folder, gpu_id, properties, heap, gib):
    (folder / "mem_banks/0").mkdir(parents=True)
    (folder / "gpu_id").write_text(f"{gpu_id}\n")
    (folder / "name").write_text("ip discovery\n" if gpu_id else "\n")
    (folder / "properties").write_text("".join(f"{key} {value}\n" for key, value in properties.items()))
    (folder / "mem_banks/0/properties").write_text(f"heap_type {heap}\nsize_in_bytes {gib << 30}\n")
