"""Finding pages in the e-text of their volume: roughly by seeds, then edge by edge."""
