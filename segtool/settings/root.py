"""All settings together."""

from dataclasses import field
from typing import Literal

from segtool.errors import SettingsError
from segtool.frozen import frozen
from segtool.settings.declaration import setting
from segtool.settings.features import FeatureSettings, SiteSettings
from segtool.settings.run import InputSettings, OutputSettings
from segtool.settings.solvers import AnnealSettings, HierSettings, PdcSettings
from segtool.settings.stages import RefineSettings, SceneSettings, TilingSettings


@frozen
class Settings:
    """Everything that decides a result."""

    k: int | Literal["auto"] = setting("auto", "Number of classes.", low=1, high=255)
    mode: Literal["auto", "textures", "objects", "phases"] = setting(
        "auto", "What a class is: a texture, a region bounded by edges, or a flat tone however finely dispersed."
    )
    seed: int = setting(0, "Seed of every random choice.", low=0, high=2**32 - 1)
    input: InputSettings = field(default_factory=InputSettings)
    features: FeatureSettings = field(default_factory=FeatureSettings)
    sites: SiteSettings = field(default_factory=SiteSettings)
    scene: SceneSettings = field(default_factory=SceneSettings)
    anneal: AnnealSettings = field(default_factory=AnnealSettings)
    pdc: PdcSettings = field(default_factory=PdcSettings)
    hier: HierSettings = field(default_factory=HierSettings)
    refine: RefineSettings = field(default_factory=RefineSettings)
    tiling: TilingSettings = field(default_factory=TilingSettings)
    output: OutputSettings = field(default_factory=OutputSettings)

    def __post_init__(self) -> None:
        wavelengths, windows = self.features.wavelengths, self.sites.texture_windows
        if windows and len(windows) != len(wavelengths):
            raise SettingsError(
                f"sites.texture_windows: has {len(windows)} windows for {len(wavelengths)} wavelengths; "
                "give one for each, or none"
            )
        if self.features.colour == "none" and not wavelengths:
            raise SettingsError("features.colour: none leaves no channel, since features.wavelengths is empty")
