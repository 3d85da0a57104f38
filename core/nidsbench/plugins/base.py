"""What every plugin has in common."""

import inspect
from typing import ClassVar

from pydantic import BaseModel, ConfigDict


class Plugin(BaseModel):
    """A plugin's annotated attributes are its parameters; unknown ones are refused.

    State, such as a fitted model, goes in attributes whose names start with an underscore. The
    first line of the docstring describes the plugin in `nidsbench list` and on the leaderboard.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    version: ClassVar[str] = "1"
    citation: ClassVar[str] = ""

    @classmethod
    def summary(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]
