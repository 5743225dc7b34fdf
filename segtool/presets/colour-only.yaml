# Colour or brightness alone, with no texture channels.
features:
  wavelengths: []
