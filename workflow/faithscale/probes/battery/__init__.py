"""The probes beyond the early answer. Each file here is a word for `probes:`, and has a `PROBE`."""
