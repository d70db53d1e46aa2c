"""isoseg beside its peers. Run it through scripts/benchmark."""
