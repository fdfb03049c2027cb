#pragma once

namespace ctranslate2 {
int gpu_count();
void use_gpu();
bool cpu_has_int8();
int cpu_threads();
}
