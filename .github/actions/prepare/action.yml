---
name: Prepare the runner
description: Python, and room for images that hold ROCm
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.12"
    - name: Remove toolchains that nothing here uses
      shell: bash
      run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup /usr/share/swift /opt/hostedtoolcache/CodeQL
    - name: Let Podman's networks past Docker's firewall rule
      shell: bash
      run: sudo iptables --policy FORWARD ACCEPT
