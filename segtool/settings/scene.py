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
    stop_price: float = setting(
        0.1, "Neighbouring regions merge up to this price. Lower it for smaller regions.", low=0.001, high=10
    )
    texture_weight: float = setting(
        0.25, "The weight of a texture channel, where a colour channel has 1.", low=0.01, high=10
    )
