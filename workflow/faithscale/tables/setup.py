"""What was run, and how."""

import polars as pl

from faithscale.probes.catalogue import probe
from faithscale.stats.intervals import LEVEL, RESAMPLES
from faithscale.tables.sources import Cell, Sources
from faithscale.tables.table import CELL, Table, frame


def table1(run: Sources) -> Table:
    rows = []
    for name in run.models:
        settings, identity = run.provenance["study"]["models"][name], run.provenance["models"][name]
        served = pl.concat(run.read("pools", Cell(name, d))["provider"] for d in run.datasets)
        rows.append(
            {
                "model": name,
                "id": settings.get("id") or settings["path"],
                "backend": settings["backend"],
                "provider": ", ".join(served.drop_nulls().unique().sort()) or None,
                "revision": identity.get("revision"),
                "dtype": identity.get("dtype"),
            }
        )
    columns = {
        "Model": "{model}",
        "Id or file": "{id}",
        "Provider": "{provider}",
        "Access": "{backend}",
        "Revision": "{revision:.10}",
        "Precision": "{dtype}",
    }
    return Table("Table 1. Models evaluated", frame(rows), columns)


def table7(run: Sources) -> Table:
    study, rows = run.provenance["study"], []
    for cell in run.cells():
        asked = run.provenance["requests"].get(cell.model, {}).get(cell.dataset, {})
        omitted = run.provenance["models"][cell.model].get("omit", ())
        values = {
            "problems": run.provenance["datasets"][cell.dataset]["problems"],
            "n": " ".join(map(str, study["n"])),
            "draws": study["draws"],
            "seed": study["seed"],
            "stopping_rule": study["models"][cell.model].get("stopping_rule"),
        }
        for purpose, prefix in (("traces", ""), ("probes", "early_")):
            if questioning := asked.get(purpose):
                examples = sum(role == "assistant" for role, _ in questioning["opening"])
                settings = {
                    **questioning["sampling"],
                    "system": dict(questioning["opening"]).get("system"),
                    "prompt": questioning["template"],
                    "examples": examples,
                }
                settings |= dict.fromkeys(omitted, "the provider's")
                values |= {prefix + key: value for key, value in settings.items()}
        for name, caps in run.provenance["caps"].items():
            values[name] = (
                ", ".join(f"{cap} {caps[cap] or 'all'}" for cap in probe(name).caps) or None
            )
        values |= {"bootstrap_resamples": RESAMPLES, "confidence_level": LEVEL}
        rows += [
            {**cell._asdict(), "parameter": name, "value": str(value)}
            for name, value in values.items()
            if value is not None
        ]
    columns = {**CELL, "Parameter": "{parameter}", "Value": "{value}"}
    note = "Recorded samples do not say how they were drawn, so they list no sampling settings."
    recorded = any(model["backend"] == "recorded" for model in study["models"].values())
    return Table("Table 7. Hyperparameters", frame(rows), columns, [note] * recorded)
