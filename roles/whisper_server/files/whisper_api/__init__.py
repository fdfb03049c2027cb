"""OpenAI's audio API over faster-whisper. Run it with `python -m whisper_api`."""
