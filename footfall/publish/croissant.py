"""croissant.json: the four tables, described in MLCommons' Croissant 1.0."""

import json
from typing import Any

import pyarrow as pa

from footfall.publish.card import SHARDED, shard_paths, summary
from footfall.publish.map_table import MAP_SCHEMA
from footfall.schemas import Manifest
from footfall.schemas.manifest import CATALOGUE, Release
from footfall.schemas.tables import MAP_TABLE, SCHEMAS

PARQUET = "application/x-parquet"

_TERMS = (
    *("citeAs", "column", "extract", "field", "fileProperty", "fileObject", "fileSet", "format", "includes"),
    *("isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet", "references", "regex"),
    *("repeated", "replace", "samplingRate", "separator", "source", "subField", "transform", "equivalentProperty"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}
_TYPES = {
    pa.string(): "sc:Text",
    pa.bool_(): "sc:Boolean",
    pa.uint8(): "sc:Integer",
    pa.int32(): "sc:Integer",
    pa.float32(): "sc:Float",
    pa.float64(): "sc:Float",
}
_ROWS = {
    "clips": "One row for each episode: its source, licence, split and measurements.",
    "walker": "The walker's pose on the ground and the camera's, in each frame, in metres, seconds and radians.",
    "people": "Each person's position and velocity in each frame, in metres and seconds, and their box in pixels.",
    "maps": "Each cell of 0.1 m that a frame changed, and how walkable it became, from 0 (blocked) to 255.",
}


def croissant(manifest: Manifest, release: Release, rows: pa.Table) -> bytes:
    """Its paths start at the file's own folder, so it names no host and holds for any copy."""
    assert manifest.catalogue is not None
    catalogue = {"contentUrl": CATALOGUE, "contentSize": f"{manifest.catalogue.size} B"}
    document = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": release.title,
        "description": f"{summary(rows)} {release.description}".strip(),
        "license": release.licence or "unknown",
        "version": f"{release.number}.0.0",
        "datePublished": release.date,
        "distribution": [
            _node("FileObject", "clips-file", encodingFormat=PARQUET, sha256=manifest.catalogue.sha256, **catalogue),
            *(
                _node("FileSet", f"{table}-files", encodingFormat=PARQUET, includes=shard_paths(manifest, name))
                for table, name in SHARDED.items()
            ),
        ],
        "recordSet": [
            _record_set("clips", rows.schema, {"fileObject": {"@id": "clips-file"}}),
            *(
                _record_set(table, (SCHEMAS | {MAP_TABLE: MAP_SCHEMA})[name], {"fileSet": {"@id": f"{table}-files"}})
                for table, name in SHARDED.items()
            ),
        ],
    }
    return json.dumps(document, indent=1).encode() + b"\n"


def _record_set(table: str, schema: pa.Schema, files: dict[str, Any]) -> dict[str, Any]:
    fields = []
    for index, column in enumerate(schema):
        is_list = pa.types.is_list(column.type)
        # A measurement's name is the user's text, which need not be fit for an id.
        name = column.name if column.name.isidentifier() and column.name.isascii() else f"column-{index}"
        fields.append(
            _node(
                "Field",
                f"{table}/{name}",
                dataType=_TYPES[getattr(column.type, "value_type", column.type)],
                source=files | {"extract": {"column": column.name}},
                **({"repeated": True} if is_list else {}),
            )
        )
    return _node("RecordSet", table, description=_ROWS[table], field=fields)


def _node(kind: str, name: str, **properties: Any) -> dict[str, Any]:
    return {"@type": f"cr:{kind}", "@id": name, "name": name, **properties}
