---
# A Fedora desktop with a Radeon RX 7900 XTX. Run it on that machine, with --ask-become-pass.
# ROCm comes from Fedora, llama.cpp is compiled for gfx1100, and the processor's own GPU is left out.
llama_hosts:
  hosts:
    desktop:
      ansible_connection: local
      llama_server_instances:
        - name: chat # http://127.0.0.1:8080/v1
          model:
            hf_repo: Qwen/Qwen3-14B-GGUF
            hf_file: Qwen3-14B-Q4_K_M.gguf
          context_size: 32768
