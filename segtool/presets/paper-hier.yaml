# Hierarchical texture segmentation as published: 12 Gabor channels on three octaves, no colour, no spatial prior.
# A 512 × 512 image has the paper's sizes: N = 64², 150 N pairs and K = 24.
mode: textures
input:
  scale: 1
  even_light: false
features:
  colour: none
  wavelengths: [2, 4, 8]
  orientations: 4
  differences: false
  bins: 16
sites:
  spacing: 8
  texture_windows: [18, 36, 72]  # nine wavelengths each
anneal:
  sweeps: 3
hier:
  max_k: 24
  pairs_per_site: 150
  level_exponent: 0  # w(k) = 1
refine:
  prior: false
  merge: false
  borders: false
