---
llama_hosts:
  hosts:
    demo:
      lab:
        ports: [8080]
      lab_assets: [models.chat]
      llama_cpp_repo: /srv/lab/llama.cpp
      llama_server_instances:
        - name: chat
          model: {path: /srv/lab/models/chat.gguf}
          host: 0.0.0.0
          context_size: 2048
