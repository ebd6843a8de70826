"""Report sections: one module, exporting `PART`, for each module of `rocdist.analyses`."""
