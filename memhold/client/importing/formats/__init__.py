"""One module for each format: `NAME`, `recognises(file)` and `read(file)`."""
