"""Settings for photographs, whose sites are regions bounded by edges."""

from dataclasses import dataclass
from typing import Literal

from segtool.settings.declaration import setting


@dataclass(frozen=True)
class SceneSettings:
    """Edge-bounded regions as sites."""

    regions: Literal["auto", "always", "never"] = setting(
        "auto", "Use edge-bounded regions as sites. auto does so for photographs and not for textures."
    )
