"""The model of a study's config: its keys, defaults and validation."""
