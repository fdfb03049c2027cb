# Stands in for AMD's rocm/dev image: Debian's real HIP compiler and runtime, and no Python or build tools.
# Debian's llama-server is there for the stand-in of llama.cpp's source, which hands over to it.
# The 4 GB of rocBLAS are only the names of the files that the plan reads.
ARG PARENT=sid
FROM $PARENT
COPY controller-ca.crt /usr/local/share/ca-certificates/controller-ca.crt
RUN echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/lab \
 && echo 'Acquire::Languages "none";' > /etc/apt/apt.conf.d/lab \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends hipcc ca-certificates llama.cpp-tools \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* /usr/share/doc /usr/lib32 \
 && printf '[global]\ncert = /etc/ssl/certs/ca-certificates.crt\n' > /etc/pip.conf \
 && kernels=$(dirname /usr/lib/*/libamdhip64.so)/rocblas/library \
 && mkdir -p "$kernels" \
 && touch "$kernels/TensileLibrary_lazy_gfx1030.dat" "$kernels/TensileLibrary_lazy_gfx1100.dat"
