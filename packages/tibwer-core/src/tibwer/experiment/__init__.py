"""Several systems on one set of references, and what is found about them."""
