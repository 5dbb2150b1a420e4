"""What is served: a fast model and an optional deep one, named by their content's hash."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Self, cast

import msgspec

from feedsift.errors import FeedsiftError
from feedsift.models.architectures import architecture
from feedsift.models.fast import FastModel
from feedsift.models.interface import Files, Model
from feedsift.settings import Device

FORMAT = 1
MANIFEST = "bundle.json"
STARTER = Path(__file__).parent / "starter"
DEEP_STARTER = Path(__file__).parent / "starter-deep"  # only the adapter; it joins the starter

_Name = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*\Z")]  # never a path out of the folder


class _Part(msgspec.Struct):
    architecture: str
    checksums: dict[_Name, str]


class _Manifest(msgspec.Struct):
    format: int
    parts: dict[_Name, _Part]


@dataclass(frozen=True, eq=False)
class Bundle:
    """`uncorrected` is the fast model before labels refitted it, kept beside a deep model so
    that the refit's change to a score counts in full when the two models are blended."""

    fast: FastModel
    deep: Model | None
    uncorrected: FastModel | None
    files: Files

    @cached_property
    def version(self) -> str:
        return sha256(self.files[MANIFEST]).hexdigest()[:12]

    @property
    def detectors(self) -> tuple[str, ...]:
        return self.fast.detectors

    @cached_property
    def checksums(self) -> dict[str, str]:
        """Of every file, as the manifest gives them, so that nothing large is hashed again."""
        listed = {
            f"{role}/{name}": checksum
            for role, part in _manifest(self.files).parts.items()
            for name, checksum in part.checksums.items()
        }
        return listed | {MANIFEST: sha256(self.files[MANIFEST]).hexdigest()}

    @classmethod
    def of(
        cls,
        fast: FastModel,
        deep: Model | None = None,
        uncorrected: FastModel | None = None,
        like: "Bundle | None" = None,
    ) -> Self:
        """A model that `like` holds in the same role is not written out again."""
        files: dict[str, bytes] = {}
        parts = {}
        models: dict[str, Model | None] = {"fast": fast, "deep": deep, "uncorrected": uncorrected}
        for role, model in models.items():
            if model is None:
                continue
            if like and getattr(like, role) is model:
                parts[role] = _manifest(like.files).parts[role]
                own: Files = {name: like.files[f"{role}/{name}"] for name in parts[role].checksums}
            else:
                own = model.files()
                checksums = {name: sha256(own[name]).hexdigest() for name in sorted(own)}
                parts[role] = _Part(model.architecture, checksums)
            files |= {f"{role}/{name}": content for name, content in own.items()}
        files[MANIFEST] = msgspec.json.format(msgspec.json.encode(_Manifest(FORMAT, parts))) + b"\n"
        return cls(fast, deep, uncorrected, files)

    @classmethod
    def from_files(cls, files: Files, device: Device, live: "Bundle | None" = None) -> Self:
        """Check and load. Parts that `live` already holds are shared, not loaded again."""
        parts = _manifest(files).parts
        held = _manifest(live.files).parts if live else {}
        models = {
            role: getattr(live, role)
            if held.get(role) == part
            else _load(role, part, files, device)
            for role, part in parts.items()
        }
        fast, uncorrected = (cast(FastModel, models.get(role)) for role in ("fast", "uncorrected"))
        return cls(fast, models.get("deep"), uncorrected, files)

    def save(self, folder: Path) -> None:
        """The manifest is written last, so a half-written folder never passes its checksums."""
        for name in sorted(self.files, key=lambda name: name == MANIFEST):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(self.files[name])


def load_bundle(model: str | Path = "starter", device: Device = "auto") -> Bundle:
    """Load a saved bundle from its folder, or the built-in `starter` or `starter-deep`."""
    if model == DEEP_STARTER.name:
        starter = load_bundle()
        adapter = {path.name: path.read_bytes() for path in DEEP_STARTER.iterdir()}
        deep = architecture("adapter").load(adapter, device)
        return Bundle.of(starter.fast, deep, like=starter)
    folder = STARTER if model == "starter" else Path(model).expanduser()
    try:
        files = {MANIFEST: (folder / MANIFEST).read_bytes()}
        for role, part in _manifest(files).parts.items():
            for name in part.checksums:
                files[f"{role}/{name}"] = (folder / role / name).read_bytes()
        return Bundle.from_files(files, device)
    except OSError as error:
        raise FeedsiftError(
            f"{model}: not a model ({error.filename}: {error.strerror}); "
            "name a folder that `feedsift train` wrote, `starter` or `starter-deep`"
        ) from error
    except FeedsiftError as error:
        raise FeedsiftError(f"{model}: {error}") from error


def _manifest(files: Files) -> _Manifest:
    try:
        fields = msgspec.json.decode(files.get(MANIFEST, b""), type=dict)
        if fields.get("format") != FORMAT:
            raise FeedsiftError(
                f"the model has format {fields.get('format')}, and this feedsift reads format "
                f"{FORMAT}; upgrade feedsift"
            )
        manifest = msgspec.convert(fields, _Manifest)
    except ValueError as error:
        raise FeedsiftError(f"{MANIFEST} is damaged: {error}") from error
    if "fast" not in manifest.parts or manifest.parts["fast"].architecture != "fast":
        raise FeedsiftError(f"{MANIFEST} names no fast model")
    return manifest


def _load(role: str, part: _Part, files: Files, device: Device) -> Model:
    own = {name: files.get(f"{role}/{name}", b"") for name in part.checksums}
    for name, content in own.items():
        if sha256(content).hexdigest() != part.checksums[name]:
            raise FeedsiftError(f"{role}/{name} is damaged: its checksum is not the manifest's")
    return architecture(part.architecture).load(own, device)
