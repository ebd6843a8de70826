"""The config template that ``rocdist init`` writes for a data file."""
