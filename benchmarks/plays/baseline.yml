---
# The same job with stock modules, the usual way, and idempotent. It takes repo, commit, model_url and model_sha256.
- name: Serve a model by hand
  hosts: llama_hosts
  become: true
  gather_subset: ["!all"]
  tasks:
    - name: Install ROCm and the build tools
      ansible.builtin.apt:
        name: [hipcc, libamdhip64-dev, librocblas-dev, libhipblas-dev, rocminfo, cmake, g++, git, libssl-dev, ninja-build]

    - name: Add the operator to the GPU groups
      ansible.builtin.user:
        name: "{{ ansible_user }}"
        groups: [video, render]
        append: true

    - name: Create the service's account
      ansible.builtin.user:
        name: llama
        system: true
        groups: [video, render]

    - name: Check out llama.cpp
      ansible.builtin.git:
        repo: "{{ repo }}"
        version: "{{ commit }}"
        dest: /opt/llama.cpp
      notify: Restart

    - name: Configure
      ansible.builtin.command:
        cmd: cmake -S . -B build-{{ commit }} -G Ninja -DGGML_HIP=ON -DCMAKE_HIP_ARCHITECTURES=gfx1100
        chdir: /opt/llama.cpp
        creates: build-{{ commit }}/build.ninja
      environment:
        HIPCXX: /usr/lib/llvm-21/bin/clang++ # where the lab's Debian has it

    - name: Compile
      ansible.builtin.command:
        cmd: cmake --build build-{{ commit }}
        chdir: /opt/llama.cpp
        creates: build-{{ commit }}/bin/llama-server

    - name: Create the models' folder
      ansible.builtin.file:
        path: /srv/models
        state: directory
        mode: "0755"

    - name: Download the model
      ansible.builtin.get_url:
        url: "{{ model_url }}"
        checksum: sha256:{{ model_sha256 }}
        dest: /srv/models/model.gguf
        mode: "0644"
      notify: Restart

    - name: Write the unit
      ansible.builtin.copy:
        dest: /etc/systemd/system/by-hand.service
        mode: "0644"
        content: |
          [Service]
          User=llama
          ExecStart=/opt/llama.cpp/build-{{ commit }}/bin/llama-server -m /srv/models/model.gguf -c 1024 --port 8090
          Restart=on-failure
          [Install]
          WantedBy=multi-user.target
      notify: Restart

    - name: Restart if anything changed
      ansible.builtin.meta: flush_handlers

    - name: Start the service
      ansible.builtin.systemd_service:
        name: by-hand
        state: started
        enabled: true

    - name: Wait for its health check
      ansible.builtin.uri:
        url: http://127.0.0.1:8090/health
      register: health
      until: health.status == 200
      retries: 60
      delay: 2

  handlers:
    - name: Restart
      ansible.builtin.systemd_service:
        name: by-hand
        state: restarted
        daemon_reload: true
