---
__whisper_server_wanted:
  role: whisper_server
  instances: "{{ whisper_server_instances }}"
  defaults:
    engine: "{{ whisper_server_engine }}"
    host: "{{ whisper_server_host }}"
    port: "{{ whisper_server_port }}"
    api_keys: "{{ whisper_server_api_keys }}"
    open_firewall: "{{ whisper_server_open_firewall }}"
    device: "{{ whisper_server_device }}"
    runtime: "{{ whisper_server_runtime }}"
    environment: "{{ whisper_server_environment }}"
    compute_type: "{{ whisper_server_compute_type }}"
    proof: "{{ whisper_server_proof }}"
    language: "{{ whisper_server_language }}"
    max_upload_mb: "{{ whisper_server_max_upload_mb }}"
    max_audio_seconds: "{{ whisper_server_max_audio_seconds }}"
    queue_size: "{{ whisper_server_queue_size }}"

__whisper_server_started: >-
  {{ __gfxfleet_services | selectattr('role', '==', 'whisper_server') | selectattr('state', '==', 'started') | list }}
__whisper_server_engines: "{{ __whisper_server_started | selectattr('runtime', '==', 'native') | map(attribute='engine') | list }}"

__whisper_server_faster_whisper_order:
  recipe: faster_whisper
  role: whisper_server
  sources:
    application:
      shipped: whisper_server/files/whisper_api
    packages:
      locks: whisper_server/files/locks/faster_whisper
      without: [ctranslate2]
      python: "{{ ctranslate2_result.python }}"
      index: "{{ gfxfleet_python_index }}"
  settings:
    python: "{{ ctranslate2_result.python }}"
  uses:
    ctranslate2: "{{ ctranslate2_result.build }}"

__whisper_server_python_order:
  recipe: python
  role: whisper_server
  sources:
    source: "{{ whisper_server_speaches_python | combine({'variable': 'whisper_server_speaches_python'}) }}"
  settings:
    python: "3.12"

__whisper_server_speaches_git:
  git: "{{ whisper_server_speaches_repo }}"
  ref: "{{ whisper_server_speaches_ref }}"
  variable: whisper_server_speaches_ref

__whisper_server_speaches_order:
  recipe: speaches
  role: whisper_server
  sources:
    source: >-
      {{ whisper_server_speaches_archive | combine({'variable': 'whisper_server_speaches_archive'})
         if whisper_server_speaches_archive else __whisper_server_speaches_git }}
    launcher:
      shipped: whisper_server/files/speaches_launcher.py
    uv:
      locks: whisper_server/files/locks/uv
      python: "3.12"
      index: "{{ gfxfleet_python_index }}"
    packages:
      uv_lock_of: source
      without: [ctranslate2]
      python: "3.12"
      index: "{{ gfxfleet_python_index }}"
  settings:
    python: "3.12"
  uses:
    python: "{{ __whisper_server_python }}"
    ctranslate2: "{{ ctranslate2_result.build }}"
