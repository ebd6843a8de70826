"""One reader for each file format. Each returns unparsed columns."""
