"""Reading configs and data files, and downloading them."""
