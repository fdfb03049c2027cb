---
# The real faster-whisper under systemd, and the real HIP compiler on a stand-in for CTranslate2.
{}
