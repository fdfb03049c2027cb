"""Throwaway systemd hosts in Podman, reached over SSH, each with a simulated GPU outline."""
