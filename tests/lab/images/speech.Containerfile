# Adds what compiles CTranslate2 and its wheel, to keep the scenario short.
ARG PARENT=rocm
FROM $PARENT
RUN DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    libhiprand-dev librocrand-dev librocprim-dev librocthrust-dev libhipcub-dev libdnnl-dev \
    patchelf python3-dev python3-venv \
 && apt-get clean
