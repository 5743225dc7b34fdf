name: segtool
display_name: segtool
contributions:
  commands:
    - id: segtool.widget
      title: Segment by colour and texture
      python_name: segtool.napari.widget:SegtoolWidget
  widgets:
    - command: segtool.widget
      display_name: Segment
