---
# Neither the hosts nor the controller reach the internet. apt on the hosts already uses the site's Ubuntu mirror.
# Carry in the collection's tarball, and put what each `src` names into files/ beside this inventory.
all:
  vars:
    rocm_version: "7.2.4"
    rocm_mirrors:
      repo.radeon.com: https://mirror.example.org/repo.radeon.com
    gfxfleet_python_index: https://mirror.example.org/python/simple
    gfxfleet_ca_file: /etc/ssl/certs/site-ca.pem
    gfxfleet_fetch_on: controller

llama_hosts:
  hosts:
    vault1.example.org:
  vars:
    llama_cpp_archive:
      src: llama.cpp.tar.gz
    llama_server_instances:
      - name: chat
        model:
          src: Qwen3-14B-Q4_K_M.gguf

whisper_hosts:
  hosts:
    vault2.example.org:
  vars:
    ctranslate2_archive:
      src: CTranslate2.tar.gz # with its submodules
    whisper_server_instances:
      - name: stt
        model:
          src: faster-whisper-large-v3
