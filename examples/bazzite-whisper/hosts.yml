---
# Bazzite's system is read-only and has no ROCm, so ROCm and Whisper go into an image and nothing is layered.
whisper_hosts:
  hosts:
    livingroom:
      ansible_host: livingroom.example.org
      whisper_server_instances:
        - name: stt # http://livingroom.example.org:8000/v1
          runtime: podman
          model:
            hf_repo: Systran/faster-whisper-large-v3
          host: 0.0.0.0
          open_firewall: true
          api_keys: ["{{ lookup('ansible.builtin.env', 'STT_API_KEY') }}"]
