---
# The real llama.cpp, compiled by the real HIP compiler. It takes over half an hour on 2 cores, so CI leaves it out.
{}
