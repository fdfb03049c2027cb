---
# CTranslate2 and speaches are built from STAND-INS (tests/standins/). With LAB_UPSTREAM=1 they come from upstream.
all:
  vars:
    lab_upstream: "{{ lookup('env', 'LAB_UPSTREAM') in ['1', 'true'] }}"
    lab_ctranslate2: "{{ lookup('file', inventory_dir ~ '/../../../roles/ctranslate2/defaults/main.yml') | from_yaml }}"
    lab_whisper: "{{ lookup('file', inventory_dir ~ '/../../../roles/whisper_server/defaults/main.yml') | from_yaml }}"
    ctranslate2_repo: "{{ lab_ctranslate2.ctranslate2_repo if lab_upstream else '/srv/lab/standins/ctranslate2/ctranslate2' }}"
    ctranslate2_ref: "{{ lab_ctranslate2.ctranslate2_ref if lab_upstream else 'HEAD' }}"
    whisper_server_speaches_repo: >-
      {{ lab_whisper.whisper_server_speaches_repo if lab_upstream else '/srv/lab/standins/speaches/speaches' }}
    whisper_server_speaches_ref: "{{ lab_whisper.whisper_server_speaches_ref if lab_upstream else 'HEAD' }}"
    whisper_server_speaches_python: >-
      {{ lab_whisper.whisper_server_speaches_python if lab_upstream else {'path': '/srv/lab/python-3.12.tar.gz'} }}

whisper_hosts:
  hosts:
    studio:
      lab:
        image: speech
        gpus: [gfx1100]
        ports: [8000, 8001]
      lab_assets: [speech.whisper, speech.ctranslate2, speech.speaches]
      # The stand-in runs no model, so the services start on PyPI's wheel. The tests then compile.
      ctranslate2_method: "{{ 'source' if lab_upstream else 'pypi' }}"
      whisper_server_device: cpu
      whisper_server_host: 0.0.0.0
      whisper_server_api_keys: [old-key, new key]
      whisper_server_max_upload_mb: 4
      whisper_server_environment:
        OMP_NUM_THREADS: 1
      whisper_server_instances:
        - name: stt
          model:
            path: /srv/lab/models/whisper-tiny
        - name: speaches
          engine: speaches
          port: 8001
          model:
            path: /srv/lab/models/whisper-tiny
