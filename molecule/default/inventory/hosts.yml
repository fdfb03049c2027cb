---
llama_hosts:
  hosts:
    desktop:
      lab:
        gpus: [gfx1100]
        ports: [8080]
      lab_assets: [models.chat, models.embedding, models.rerank]
