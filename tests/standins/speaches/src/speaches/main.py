import json
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, FastAPI, Form, Header, HTTPException, UploadFile
from fastapi.staticfiles import StaticFiles
from faster_whisper import WhisperModel
from faster_whisper.utils import get_assets_path
from huggingface_hub import ModelCard, scan_cache_dir
from pydantic import BaseModel
from pydantic_settings import BaseSettings, SettingsConfigDict


class Whisper(BaseModel):
    inference_device: Literal["cpu", "cuda", "auto"] = "auto"
    compute_type: str = "default"


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_nested_delimiter="__")

    api_key: "str | None" = None
    enable_ui: bool = True
    preload_models: list[str] = []
    stt_model_ttl: int = 300
    whisper: Whisper = Whisper()


def create_app():
    config = Config()
    if config.enable_ui or config.preload_models:
        raise SystemExit("The stand-in has no UI, and cannot list the hub")
    loaded = {}

    @cache
    def aliases():
        return json.loads(Path("model_aliases.json").read_text())

    def load(name):
        name = aliases().get(name, name)
        repository = next((one for one in scan_cache_dir().repos if one.repo_id == name), None)
        if repository is None:
            raise HTTPException(404, f"Model '{name}' is not installed locally.")
        card = ModelCard.load(repository.refs["main"].snapshot_path / "README.md").data
        if (card.library_name, card.pipeline_tag) != ("ctranslate2", "automatic-speech-recognition"):
            raise HTTPException(404, f"Model '{name}' is not supported.")
        model = loaded.get(name) or WhisperModel(
            name, device=config.whisper.inference_device, compute_type=config.whisper.compute_type
        )
        if config.stt_model_ttl == -1:
            loaded[name] = model
        return model

    def check_key(authorization: Annotated[str, Header()] = ""):
        if config.api_key is not None and authorization != f"Bearer {config.api_key}":
            raise HTTPException(403)

    api = APIRouter(dependencies=[Depends(check_key)])

    @api.post("/api/ps/{name:path}", status_code=201)
    def load_model(name: str):
        load(name)

    @api.get("/api/ps")
    def list_loaded():
        return {"models": list(loaded)}

    @api.post("/v1/audio/transcriptions")
    def transcribe(
        file: UploadFile,
        model: Annotated[str, Form()],
        language: Annotated["str | None", Form()] = None,
        response_format: Annotated[Literal["json", "verbose_json"], Form()] = "json",
    ):
        Path(get_assets_path(), "silero_encoder_v5.onnx").stat()  # gone from faster-whisper 1.2.1
        segments, info = load(model).transcribe(file.file, language=language)
        text = "".join(segment.text for segment in segments).strip()
        return {"text": text} if response_format == "json" else {"text": text, "duration": info.duration}

    app = FastAPI()
    app.get("/health")(lambda: {"message": "OK"})
    app.include_router(api)
    app.mount("/v1/realtime", StaticFiles(directory="realtime-console/dist"))
    return app
