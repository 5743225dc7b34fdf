"""A reader for each family of image formats. Each returns a `Source`, and is imported only when it is needed."""
