"""A schema's `.proto` files as descriptors. Some registries give them compiled, others as text."""

import binascii
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool

from feedsift.formats.schemas import Schema

_Files = dict[str, FileDescriptorProto]  # by name, each before those that import it
_ROOT = "feedsift/record.proto"
_IMPORT = re.compile(r"""\bimport\s*(?:public|weak|option)?\s*["']([^"']+)["']""")
# Registries treat these imports as built in, and list no reference for them.
_GOOGLE_IMPORT = re.compile(r"(google/(?:protobuf|type)/\w+)\.proto")
_DECIMAL = """syntax = "proto3"; package confluent.type;
message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"""
_META = """syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
extend google.protobuf.FileOptions { Meta file_meta = 1088; }
extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }"""
_CONFLUENT_IMPORTS = {
    "confluent/meta.proto": _META,
    "confluent/type/decimal.proto": _DECIMAL,
    "confluent/types/decimal.proto": _DECIMAL,  # as the Python client names it
}


def load(schema: Schema) -> tuple[DescriptorPool, FileDescriptorProto]:
    """The schema's pool and main file. Each gets a pool, since versions reuse their names."""
    files: _Files = {}
    for name, text in schema.parts(_ROOT):
        _add(files, name, text)
    pool = DescriptorPool()
    for file in files.values():
        pool.Add(file)
    return pool, files[_ROOT]


def _add(files: _Files, name: str, text: str) -> None:
    try:
        file = FileDescriptorProto.FromString(binascii.a2b_base64(text.strip(), strict_mode=True))
    except ValueError:
        _add_built_in(files, _IMPORT.findall(text))
        file = _compiled(text, files)
    file.name = name
    _add_built_in(files, file.dependency)
    files.setdefault(name, file)


def _add_built_in(files: _Files, names: Iterable[str]) -> None:
    for name in (name for name in names if name not in files):
        if name in _CONFLUENT_IMPORTS:
            _add(files, name, _CONFLUENT_IMPORTS[name])
        elif known := _GOOGLE_IMPORT.fullmatch(name):
            with suppress(ModuleNotFoundError):  # whatever imports it then says so
                module = import_module(f"{known[1].replace('/', '.')}_pb2")
                file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
                _add_built_in(files, file.dependency)
                files[name] = file


def _compiled(text: str, imports: _Files) -> FileDescriptorProto:
    """Imports go in compiled, so no name from the registry becomes a path."""
    with tempfile.TemporaryDirectory(prefix="feedsift-") as name:
        folder = Path(name)
        (folder / "feedsift-schema.proto").write_text(text, encoding="utf-8")
        known = FileDescriptorSet(file=imports.values())
        (folder / "in").write_bytes(known.SerializeToString())
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--descriptor_set_in=in"]
        done = subprocess.run(
            [*protoc, "--descriptor_set_out=out", "feedsift-schema.proto"],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            said = " ".join(done.stderr.replace("feedsift-schema.proto:", "line ").split())
            is_schemas_fault = "feedsift-schema.proto:" in done.stderr
            raise ValueError(said) if is_schemas_fault else OSError(f"protoc: {said[-200:]}")
        return FileDescriptorSet.FromString((folder / "out").read_bytes()).file[0]
