"""How the labels of a run are matched to a truth, unless the user says."""

from contextlib import suppress
from pathlib import Path

from segtool.data.scores import Match
from segtool.errors import InputError
from segtool.runs.records import read_record, record_paths
from segtool.storage.run_folder import RunFolder


def usual_match(labels: Path) -> Match:
    """Return "none" for painted classes, "once" for those of one model, and otherwise "each".

    `labels` is a run folder, or anything within its `labels` folder. Labels from elsewhere are matched per image.
    """
    place = labels.absolute()
    roots = [place, *(folder.parent for folder in (place, *place.parents) if folder.name == "labels")]
    run = next((folder for folder in map(RunFolder, roots) if folder.is_run()), None)
    for path in record_paths(run) if run else ():
        with suppress(InputError):  # a run has one command, which any whole record names
            record = read_record(path)
            return "none" if record.method == "guided" else "once" if record.command == "apply" else "each"
    return "each"
