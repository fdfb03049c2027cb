# Debian's ROCm and the build tools, already installed, for scenarios that are not about installing them.
ARG PARENT=base
FROM $PARENT
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    hipcc libamdhip64-dev rocminfo librocblas-dev libhipblas-dev \
    ccache cmake g++ git libssl-dev ninja-build \
 && apt-get clean
