# A host with real Podman and real Docker, set up to run inside another container: no cgroups of their own and no bridge.
# Its registry, on 127.0.0.1:5000, is not started.
ARG PARENT=base
FROM $PARENT
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    podman crun catatonit uidmap docker.io docker-cli docker-compose docker-registry rootlesskit acl \
    libpam-systemd dbus-user-session udev \
 && apt-get clean \
 && systemctl mask systemd-udevd.service systemd-udevd-control.socket systemd-udevd-kernel.socket systemd-udev-trigger.service \
 && systemctl disable docker-registry.service \
 && mkdir -p /etc/containers/containers.conf.d /etc/containers/registries.conf.d /etc/docker \
 && printf '[containers]\ncgroups = "disabled"\ndefault_ulimits = []\ndefault_sysctls = []\nkeyring = false\n' \
    > /etc/containers/containers.conf.d/lab.conf \
 && printf '[[registry]]\nlocation = "127.0.0.1:5000"\ninsecure = true\n' > /etc/containers/registries.conf.d/lab.conf \
 && echo '{version: 0.1, storage: {inmemory: {}}, http: {addr: "127.0.0.1:5000"}}' > /etc/docker/registry/config.yml \
 && echo '{"iptables": false, "ip6tables": false, "ip-forward": false, "bridge": "none"}' > /etc/docker/daemon.json
