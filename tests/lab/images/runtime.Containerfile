# ROCm's runtime and Debian's llama.cpp, with nothing that compiles.
ARG PARENT=llama
FROM $PARENT
RUN apt-mark manual llama.cpp-tools libggml0-backend-hip 'libamdhip64-[0-9]*' 'librocblas[0-9]*' 'libhipblas[0-9]*' \
 && apt-get purge --yes hipcc libamdhip64-dev librocblas-dev libhipblas-dev 'clang-[0-9]*' ccache cmake git ninja-build
