"""The Snakemake integration: job planning, change detection and output directory management."""
