---
llama_hosts:
  hosts:
    tarball:
    git:
  vars:
    lab:
      image: llama
    lab_assets: [models.chat]
    llama_cpp_method: package
    llama_server_device: cpu
    llama_server_context_size: 2048
    llama_server_instances:
      - name: chat
        model: {path: /srv/lab/models/chat.gguf}
        extra_args: --threads 1
