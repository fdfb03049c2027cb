---
# A Ryzen AI Max (Strix Halo, gfx1151) with 128 GiB, on Ubuntu 26.04.
llama_hosts:
  hosts:
    halo:
      ansible_host: halo.example.org
      rocm_source: amd # AMD supports this APU on current kernels from ROCm 7.2, and Ubuntu has 7.1
      # By default the GPU may map only about half of the memory. A new size needs one reboot.
      rocm_gtt_gib: 108
      rocm_reboot: true
      llama_server_instances:
        - name: chat
          model:
            hf_repo: ggml-org/gpt-oss-120b-GGUF
            hf_file: gpt-oss-120b-mxfp4-00001-of-00003.gguf # the other parts come with it
          context_size: 65536
