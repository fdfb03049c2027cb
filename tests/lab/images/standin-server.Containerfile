# Stands in for llama.cpp's server-rocm image: the same entry point and environment, around Debian's real llama-server.
# To stay small it has no HIP back end, and its ROCm is only the names of the files that the plan reads.
ARG PARENT=sid
FROM $PARENT
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends llama.cpp-tools \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* \
 && mkdir -p /app /opt/rocm-7.2.1/.info /opt/rocm-7.2.1/lib/rocblas/library \
 && ln -s /usr/bin/llama-server /app/ \
 && ln -s /opt/rocm-7.2.1 /opt/rocm \
 && echo 7.2.1 > /opt/rocm/.info/version \
 && touch /opt/rocm/lib/rocblas/library/TensileLibrary_lazy_gfx1030.dat /opt/rocm/lib/rocblas/library/TensileLibrary_lazy_gfx1100.dat
ENV LLAMA_ARG_HOST=0.0.0.0
WORKDIR /app
ENTRYPOINT ["/app/llama-server"]
