"""Jobs that go wrong within a worker. They have a module of their own, which a spawned worker can import."""

import errno
import os
from dataclasses import replace
from itertools import count
from pathlib import Path

from segtool.runs.jobs import segment


def die():
    os.kill(os.getpid(), 9)  # as by kill -9, on any system


def divide_by_zero():
    return 1 / 0


def harming(job, method, name, harm):
    return harm() if job.name == name else segment(job, method)


def on_a_full_disk(job, method):
    write = Path.write_bytes

    def fill_up(path, content):
        if path.suffix in (".jpg", ".json"):
            write(path, content[:10])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, content)

    Path.write_bytes = fill_up
    return segment(job, method)


def dying_at_a_rename(job, method, renames):
    counter, rename = count(1), Path.replace
    Path.replace = lambda path, target: die() if next(counter) == renames else rename(path, target)
    return segment(job, method)


def losing_an_output(job, method):
    return replace(segment(job, method), failed_outputs={"geojson": "no room"})


def correcting_meanwhile(job, method, path):
    Path(path).write_bytes(b"mine")
    return segment(job, method)


def as_if_guided(job, method):
    record = segment(job, method)
    confusions = (0.9, 0.1, 0.0), (0.0, 1.0, 0.0), (0.35, 0.0, 0.65)
    classes = tuple(replace(one, name=name) for one, name in zip(record.classes, ("road", "roof", "path"), strict=True))
    return replace(record, classes=classes, confusions=confusions, mean_confidence={"a": 0.9, "b": 0.4}[job.name])
