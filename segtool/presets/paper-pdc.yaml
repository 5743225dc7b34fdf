# Parametric distributional clustering as published: HSV, four orientations at two scales, no spatial prior.
mode: textures
input:
  scale: 1
  even_light: false
features:
  colour: hsv
  wavelengths: [4, 8]
  orientations: 4
  differences: false
  bins: 16
sites:
  spacing: 8
  window: 32
anneal:
  cooling: 0.5
  sweeps: 6
  split_together: 1
  final_steps: 4
pdc:
  letters: 10
  pair_updates: 30  # the paper's three per letter
refine:
  prior: false
  merge: false
  borders: false
