"""Where the user's files live."""

from pathlib import Path

import platformdirs

APP = "pianobridge"


def settings_file() -> Path:
    return platformdirs.user_config_path(APP, appauthor=False) / "settings.toml"


def takes_folder() -> Path:
    return platformdirs.user_data_path(APP, appauthor=False) / "takes"


def state_folder() -> Path:
    return platformdirs.user_state_path(APP, appauthor=False)
