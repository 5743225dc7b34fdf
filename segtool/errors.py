"""The errors that a user can cause. Each message is one line that names the cause and, where there is one, the cure."""


class SegtoolError(Exception):
    """The root of every error that segtool raises on purpose."""


class SettingsError(SegtoolError):
    """A setting, option or config file is wrong."""


class InputError(SegtoolError):
    """An image, mask, truth or record cannot be read or used."""


class ModelError(SegtoolError):
    """A model file is damaged or too new, or the model does not fit the image."""


class OutputError(SegtoolError):
    """A result cannot be written, or would replace something that it must not."""


def explain(error: Exception) -> str:
    """Describe, in one line, an error that segtool did not raise on purpose."""
    if isinstance(error, MemoryError):
        return "out of memory; lower -j, --scale or tiling.size"
    if isinstance(error, OSError):
        return str(error)
    detail = "".join(str(error).strip().splitlines()[:1])
    return f"a fault in segtool ({type(error).__name__}: {detail}); -v shows where"
