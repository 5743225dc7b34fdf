"""Jobs in a module of their own, which a spawned worker can import."""

import os


def process_id(item, mapper, progress):
    return os.getpid()


def die_once(item, mapper, progress):
    marker, how = item
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), how)
    return "lived"


def times(item, mapper, progress, factor):
    return item * factor
