from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """Read from environment variables: `data_dir` is `KINETUNE_DATA_DIR`, and so on."""

    model_config = SettingsConfigDict(env_prefix="KINETUNE_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Path(".kinetune")
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    max_signal_mb: int = Field(default=512, ge=1)
    cache_mb: int = Field(default=512, ge=1)
    lease_s: float = Field(default=30, ge=1)
    heartbeat_file: Path | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    def private_folder(self, *parts: str) -> Path:
        """A folder under `data_dir`, which only its owner may enter."""
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.data_dir.resolve().joinpath(*parts)
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder
