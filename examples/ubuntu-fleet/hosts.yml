---
# Four Ubuntu hosts with two kinds of card, behind the HAProxy of ../haproxy.cfg.
# Hosts with the same release and card share one compile. To upgrade, change a version and run gfxfleet.rocm.upgrade.
llama_hosts:
  hosts:
    gpu1: # Ubuntu 24.04, Radeon AI PRO R9700
    gpu2: # the same
    gpu3: # Ubuntu 22.04, Radeon RX 7900 XTX
    gpu4: # Ubuntu 24.04, two Radeon RX 7900 XTX
      gfxfleet_gpus: "0000:03:00.0" # the other card is kept for something else
  vars:
    rocm_source: amd
    rocm_version: "7.2.4"

    llama_server_host: 0.0.0.0
    llama_server_api_keys: ["{{ lookup('ansible.builtin.env', 'CHAT_API_KEY') }}"]
    llama_server_metrics: true
    llama_server_instances:
      - name: chat
        model:
          hf_repo: Qwen/Qwen3-14B-GGUF
          hf_file: Qwen3-14B-Q4_K_M.gguf
        context_size: 32768

    gfxfleet_haproxy_hosts: [balancer]
    gfxfleet_batch: 1
    gfxfleet_min_speed_ratio: 0.8

balancers:
  hosts:
    balancer:
