"""The installed version, in a separate module so that the metadata lookup is lazy."""

from importlib.metadata import version

__version__ = version("rocdist")
