# Adds Debian's llama.cpp with its HIP back end.
ARG PARENT=rocm
FROM $PARENT
RUN DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends llama.cpp-tools libggml0-backend-hip \
 && apt-get clean
