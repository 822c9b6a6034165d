"""Label files of other tools and our own, one module to a format. `catalogue` lists them."""
