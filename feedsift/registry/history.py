"""Which versions are kept, so that a rollback can return to any recent moment."""

from collections.abc import Iterator, Sequence

from feedsift.registry.versions import State, Version
from feedsift.settings.trainer import Trainer
from feedsift.times import DAY_MS, HOUR_MS, MINUTE_MS

KEEP_OTHERS = 3  # of earlier bases, and of candidates that never went live
WEEK_MS = 7 * DAY_MS


def worth_keeping(state: State, limits: Trainer, now: int) -> set[str]:
    """Every version of the last hour, and one an hour for a week. Past the budget, the last hour
    is thinned first."""
    served = state.served()
    bases = [entry for entry in state.versions if entry.version == entry.base]
    never_live = [entry for entry in state.versions if entry.live_at is None]
    needed = [state.serving, state.head, *served[: limits.keep_versions], *never_live[:KEEP_OTHERS]]
    kept = {name for entry in needed if entry for name in (entry.version, entry.base)}
    kept |= {entry.version for entry in bases[:KEEP_OTHERS]}
    sizes = {
        entry.version: {entry.files[name]: size for name, size in entry.sizes.items()}
        for entry in state.versions
    }
    files = {key: size for name in kept for key, size in sizes.get(name, {}).items()}
    used = sum(files.values())
    for period, reach in ((HOUR_MS, WEEK_MS), (MINUTE_MS, HOUR_MS), (1, HOUR_MS)):
        for entry in _last_of_each(served, period, now - reach):
            own = sizes[entry.version] | sizes.get(entry.base, {})
            used += sum(size for key, size in own.items() if key not in files)
            if used > limits.history_mb * 1e6:
                return kept
            kept |= {entry.version, entry.base}
            files |= own
    return kept


def _last_of_each(served: Sequence[Version], period: int, since: int) -> Iterator[Version]:
    """The last version of each period, newest first, back to the one that was live at `since`."""
    periods = set()
    for entry in served:
        live_at = entry.live_at or 0
        if live_at // period not in periods or live_at < since:
            periods.add(live_at // period)
            yield entry
        if live_at < since:
            return
