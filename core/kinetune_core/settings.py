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
    #: Where phones reach the service. Browsers give motion only to HTTPS pages.
    public_url: str | None = Field(
        default=None, pattern=r"^(https://[^/\s?#]+|http://(localhost|127\.0\.0\.1)(:\d+)?)/?$"
    )
    max_signal_mb: int = Field(default=512, ge=1)
    cache_mb: int = Field(default=512, ge=1)
    #: Requests a second for each token, in each API process. A token may save up a minute's worth.
    device_rate: float = Field(default=50, gt=0)
    clinician_rate: float = Field(default=200, gt=0)
    ops_rate: float = Field(default=10_000, gt=0)
    lease_s: float = Field(default=30, ge=1)
    webhook_timeout_s: float = Field(default=15, gt=0)
    heartbeat_file: Path | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] | None = None

    def private_folder(self, *parts: str) -> Path:
        """Return a folder under `data_dir` that only its owner may enter, creating it if need be."""
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.data_dir.resolve().joinpath(*parts)
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder
